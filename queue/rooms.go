package queue

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"time"

	"github.com/usher/usher/internal/draw"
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
	// LimitedBy is what holds admission back: rate, max_active, paused, closed, scheduled, stock, bypass, or empty if
	// nobody waits.
	LimitedBy string `json:"limited_by"`
	// Stock is nil if it is unknown.
	Stock *int64 `json:"stock"`
	// Invites counts codes, spent and revoked ones too.
	Invites     int64 `json:"invites"`
	JoinedTotal int64 `json:"joined_total"`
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
	return v.public(), nil
}

// Glance is cheap enough for every request: it returns the room as this node last saw it, which while the store
// answers and the Jobs run is at most about a second ago.
func (s *Service) Glance(ctx context.Context, name string) (Room, error) {
	v, err := s.view(ctx, name, anyVersion)
	if err != nil {
		return Room{}, err
	}
	return v.public(), nil
}

// public has settings of its own, since the caller may write through their pointers.
func (v *view) public() Room {
	return Room{Name: v.name, Version: v.room.Version, Settings: v.settings.clone(), Stats: v.stats()}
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
	change := store.RoomChange{Replaces: room.Version, Version: rand.Text(), Seed: draw.NewSeed()}
	if err := edit(&room); err != nil {
		return err
	}
	room.Settings.truncateTimes()
	if err := room.Settings.validate(); err != nil {
		return err
	}
	change.Rules = room.Settings.rules()
	if change.Settings, err = json.Marshal(room.Settings); err != nil {
		return err
	}
	if err = s.engine.PutRoom(ctx, name, change); errors.Is(err, store.ErrVersionMismatch) {
		return errLostRace
	}
	return err
}

// truncateTimes drops what is finer than a millisecond, which stored settings cannot hold.
func (s *Settings) truncateTimes() {
	for _, d := range []*Duration{&s.ActiveTTL, s.MaxActiveTTL, &s.AbsentAfter, &s.KeepPlaceFor} {
		if d != nil {
			*d -= *d % Duration(time.Millisecond)
		}
	}
	for _, t := range []*Time{s.OpensAt, s.ClosesAt} {
		if t != nil {
			t.Time = t.Truncate(time.Millisecond).UTC()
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
		Stock: knownStock(v.room.Stock.Left), Invites: v.room.Invites,
		JoinedTotal: totals.Joined, AdmittedTotal: totals.Admitted, CompletedTotal: totals.Completed,
		ExpiredTotal: totals.Expired, RevokedTotal: totals.Revoked, LeftTotal: totals.Departed,
		AbandonedTotal: totals.Abandoned, WaitSecondsTotal: totals.WaitMillis / 1000,
	}
}

func (v *view) limitedBy() string {
	switch maxActive, status := v.settings.MaxActive, v.settings.statusAt(v.room.Now, v.room.Stock.Left); {
	case v.settings.Mode == ModeBypass:
		return string(ModeBypass)
	case status == RoomSoldOut:
		return "stock"
	case status != RoomOpen:
		return string(status)
	case v.room.Waiting == 0:
		return "empty"
	case maxActive != nil && v.room.Active >= int64(*maxActive):
		return "max_active"
	default:
		return "rate"
	}
}
