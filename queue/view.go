package queue

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/usher/usher/internal/store"
)

// view is this node's latest look at a room, which spares each request a second trip to the store. It never changes
// once made. Every store result names the version of the room's settings, so a stale view is noticed at once.
type view struct {
	name string
	room store.Room
	// asked is what the operator set, and settings the same with the rate that is in force.
	asked, settings Settings
	sales           sales
	flow            flow
}

// anyVersion accepts whichever view this node has.
const anyVersion = ""

func (s *Service) view(ctx context.Context, name, version string) (*view, error) {
	s.mu.RLock()
	v := s.views[name]
	s.mu.RUnlock()
	if v != nil && (version == anyVersion || version == v.room.Version) {
		return v, nil
	}
	return s.refresh(ctx, name)
}

// refresh reads the room afresh. Concurrent calls share one read.
func (s *Service) refresh(ctx context.Context, name string) (*view, error) {
	room, err := s.batched.Rooms.Do(ctx, name, struct{}{})
	return s.remember(name, room, err)
}

// inspect is refresh for jobs and operators, whom a flood of visitors must not crowd out.
func (s *Service) inspect(ctx context.Context, name string) (*view, error) {
	room, err := s.engine.Room(ctx, name)
	return s.remember(name, room, err)
}

func (s *Service) remember(name string, room store.Room, readErr error) (*view, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if readErr != nil {
		if errors.Is(readErr, ErrRoomNotFound) {
			delete(s.views, name)
		}
		return nil, readErr
	}
	v := &view{name: name, room: room}
	previous := s.views[name]
	if previous == nil {
		previous = &view{}
	}
	if previous.room.Version == room.Version {
		v.asked = previous.asked
	} else if err := v.decodeSettings(); err != nil {
		return nil, err
	}
	if err := v.decodeSales(); err != nil {
		return nil, err
	}
	v.settings = v.asked.steered(room.Steering)
	v.flow = previous.flow.after(previous.room, room)
	s.views[name] = v
	return v, nil
}

func (v *view) decodeSettings() error {
	v.asked = DefaultSettings()
	if err := json.Unmarshal(v.room.Settings, &v.asked); err != nil {
		return fmt.Errorf("stored settings of room %s: %w", v.name, err)
	}
	return nil
}

// forgetOthers drops the views of rooms that are not among the sorted names.
func (s *Service) forgetOthers(names []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.views, func(name string, _ *view) bool {
		_, listed := slices.BinarySearch(names, name)
		return !listed
	})
}

func (s *Service) knownRooms() []string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Sorted(maps.Keys(s.views))
}
