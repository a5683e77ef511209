package queue

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"time"

	"github.com/usher/usher/internal/store"
)

// Room is a room's settings and figures at one moment.
type Room struct {
	Name     string   `json:"name"`
	Settings Settings `json:"settings"`
	Stats    Stats    `json:"stats"`
	// Version changes whenever the settings are written.
	Version string `json:"-"`
}

// Stats are a room's figures, over all nodes. Totals count from the room's creation.
type Stats struct {
	Waiting int64 `json:"waiting"`
	// Parked visitors were absent when their turn came, and can still return to the front.
	Parked int64 `json:"parked"`
	Active int64 `json:"active"`
	// LimitedBy is what holds admission back: rate, max_active, paused, closed, bypass, or empty if nobody waits.
	LimitedBy   string `json:"limited_by"`
	JoinedTotal int64  `json:"joined_total"`
	// AdmittedTotal includes turns that nobody claimed.
	AdmittedTotal  int64 `json:"admitted_total"`
	CompletedTotal int64 `json:"completed_total"`
	ExpiredTotal   int64 `json:"expired_total"`
	RevokedTotal   int64 `json:"revoked_total"`
	LeftTotal      int64 `json:"left_total"`
	AbandonedTotal int64 `json:"abandoned_total"`
	// WaitSecondsTotal sums the time from join to admission.
	WaitSecondsTotal int64 `json:"wait_seconds_total"`
}

// Room reads one room.
func (s *Service) Room(ctx context.Context, name string) (Room, error) {
	v, err := s.inspect(ctx, name)
	if err != nil {
		return Room{}, err
	}
	room := Room{Name: name, Version: v.room.Version, Stats: v.stats()}
	// A copy of its own, since the caller may write through its pointers.
	return room, v.decodeSettings(&room.Settings)
}

// Settings is cheap enough for every request: it returns what this node last saw, which while the store answers and
// the Jobs run is at most about a second old.
func (s *Service) Settings(ctx context.Context, room string) (Settings, error) {
	v, err := s.view(ctx, room, anyVersion)
	if err != nil {
		return Settings{}, err
	}
	return v.settings.clone(), nil
}

// Rooms reads every room, in order of name.
func (s *Service) Rooms(ctx context.Context) ([]Room, error) {
	names, err := s.engine.RoomNames(ctx)
	if err != nil {
		return nil, err
	}
	rooms := make([]Room, 0, len(names))
	for _, name := range names {
		if room, err := s.Room(ctx, name); err == nil {
			rooms = append(rooms, room)
		} else if !errors.Is(err, ErrRoomNotFound) {
			return nil, err
		}
	}
	return rooms, nil
}

// EditRoom creates a room or changes its settings, with effect on every node at once. The edit gets the room, whose
// Version is empty and whose Settings are the defaults if it does not exist yet. If someone else writes the settings
// meanwhile, the edit is called again on theirs. Its error, if any, is returned with nothing changed.
func (s *Service) EditRoom(ctx context.Context, name string, edit func(room *Room) error) (Room, error) {
	if err := store.CheckRoomName(name); err != nil {
		return Room{}, err
	}
	for {
		err := s.tryEdit(ctx, name, edit)
		if err == nil {
			return s.Room(ctx, name)
		} else if !errors.Is(err, errLostRace) {
			return Room{}, err
		}
	}
}

var errLostRace = errors.New("another edit came first")

func (s *Service) tryEdit(ctx context.Context, name string, edit func(room *Room) error) error {
	room, err := s.Room(ctx, name)
	if errors.Is(err, ErrRoomNotFound) {
		room = Room{Name: name, Settings: DefaultSettings()}
	} else if err != nil {
		return err
	}
	change := store.RoomChange{Replaces: room.Version, Version: rand.Text()}
	if err := edit(&room); err != nil {
		return err
	}
	if err := room.Settings.validate(); err != nil {
		return err
	}
	room.Settings.truncateDurations()
	change.Rules = room.Settings.rules()
	if change.Settings, err = json.Marshal(room.Settings); err != nil {
		return err
	}
	if err = s.engine.PutRoom(ctx, name, change); errors.Is(err, store.ErrVersionMismatch) {
		return errLostRace
	}
	return err
}

// truncateDurations drops what is finer than a millisecond, which stored settings cannot hold.
func (s *Settings) truncateDurations() {
	for _, d := range []*Duration{&s.ActiveTTL, s.MaxActiveTTL, &s.AbsentAfter, &s.KeepPlaceFor} {
		if d != nil {
			*d -= *d % Duration(time.Millisecond)
		}
	}
}

// ClearRoom forgets everyone who is waiting or parked. Settings, totals and turns in progress stay.
func (s *Service) ClearRoom(ctx context.Context, name string) error {
	return s.engine.ClearRoom(ctx, name, rand.Text())
}

// DeleteRoom forgets a room and all its tickets, which shuts its gate.
func (s *Service) DeleteRoom(ctx context.Context, name string) error {
	if _, err := s.inspect(ctx, name); err != nil {
		return err
	}
	return s.engine.DeleteRoom(ctx, name)
}

func (v *view) stats() Stats {
	totals := v.room.Totals
	return Stats{
		Waiting: v.room.Waiting, Parked: v.room.Parked, Active: v.room.Active, LimitedBy: v.limitedBy(),
		JoinedTotal: totals.Joined, AdmittedTotal: totals.Admitted, CompletedTotal: totals.Completed,
		ExpiredTotal: totals.Expired, RevokedTotal: totals.Revoked, LeftTotal: totals.Departed,
		AbandonedTotal: totals.Abandoned, WaitSecondsTotal: totals.WaitMillis / 1000,
	}
}

func (v *view) limitedBy() string {
	switch maxActive := v.settings.MaxActive; {
	case v.settings.Mode != ModeQueue:
		return string(v.settings.Mode)
	case v.room.Waiting == 0:
		return "empty"
	case maxActive != nil && v.room.Active >= int64(*maxActive):
		return "max_active"
	default:
		return "rate"
	}
}
