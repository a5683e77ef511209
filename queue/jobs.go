package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/usher/usher/scheduler"
)

// Jobs are the activation and the expiry sweep. Run them on every node: without them the line does not move.
func (s *Service) Jobs() []scheduler.Job {
	return []scheduler.Job{
		{Name: "activation", Every: time.Second, Run: s.activate},
		{Name: "expiry sweep", Every: time.Second, Run: s.sweep},
	}
}

func (s *Service) activate(ctx context.Context) error {
	return s.passOverRooms(ctx, func(ctx context.Context, room string) (bool, error) {
		more, err := s.engine.Admit(ctx, room)
		if err == nil && !more {
			// The forecast follows the room through these looks.
			_, err = s.inspect(ctx, room)
		}
		return more, err
	})
}

func (s *Service) sweep(ctx context.Context) error { return s.passOverRooms(ctx, s.engine.Sweep) }

// passOverRooms repeats a pass in each room until none has more to do. Rooms take turns, and while one keeps the job
// busy, all of them get a fresh turn each second. A failing room does not hold up the others.
func (s *Service) passOverRooms(ctx context.Context, pass func(context.Context, string) (bool, error)) error {
	var pending []string
	var listed time.Time
	var failure error
	for {
		if time.Since(listed) >= time.Second {
			names, err := s.engine.RoomNames(ctx)
			if err == nil {
				s.forgetOthers(names)
			} else {
				// In a Cluster, the shard with the list can be down while those with rooms are not.
				names, failure = s.knownRooms(), err
			}
			pending, listed = names, time.Now()
		}
		var unfinished []string
		for _, room := range pending {
			if more, err := pass(ctx, room); errors.Is(err, ErrRoomNotFound) {
				failure = cmp.Or(failure, s.checkListed(ctx, room))
			} else if err != nil {
				failure = fmt.Errorf("room %s: %w", room, err)
			} else if more {
				unfinished = append(unfinished, room)
			}
		}
		if pending = unfinished; len(pending) == 0 {
			return failure
		}
	}
}

// checkListed tells a room that has been lost from one that was deleted a moment ago.
func (s *Service) checkListed(ctx context.Context, room string) error {
	if _, err := s.engine.Room(ctx, room); !errors.Is(err, ErrRoomNotFound) {
		return nil
	} else if names, _ := s.engine.RoomNames(ctx); !slices.Contains(names, room) {
		return nil
	}
	return fmt.Errorf("room %s is listed but its data is gone, as when a Redis shard is wiped; its gate is shut until it is created again", room)
}
