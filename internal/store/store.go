// Package store defines what a queue engine does: a few atomic transitions of one room. Everything else is plain Go
// in package queue. Each transition may run twice with the effect of once, and reads time from the store's clock.
// Package storetest holds every engine to this.
package store

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/usher/usher/internal/problem"
)

// Store is a queue engine. Methods that name a room return ErrRoomNotFound if it does not exist.
//
// Every method that reads a ticket first applies the deadlines that the ticket has passed, so no answer depends on
// when Sweep last ran.
type Store interface {
	// RoomNames lists every room, sorted. It may also name a room that has just gone.
	RoomNames(ctx context.Context) ([]string, error)
	Room(ctx context.Context, name string) (Room, error)
	// PutRoom creates a room or replaces its settings. It never adds admission credit to an existing room.
	PutRoom(ctx context.Context, name string, change RoomChange) error
	// ClearRoom forgets every waiting and parked ticket. A repeat with the same id does nothing.
	ClearRoom(ctx context.Context, name, id string) error
	// DeleteRoom forgets a room and its tickets. A missing room is no error.
	DeleteRoom(ctx context.Context, name string) error

	// Join answers each request in order, then admits whom it can.
	Join(ctx context.Context, room string, joins []Join) ([]Result, error)
	// Poll records presence and reports positions.
	Poll(ctx context.Context, room string, polls []Poll) ([]Result, error)
	// Check is a visible poll that renews an active turn and reports no position.
	Check(ctx context.Context, room string, tokens []uuid.UUID) ([]Result, error)
	// Find reads a ticket without counting as presence.
	Find(ctx context.Context, room string, ref Ref) (Result, error)
	// Extend claims an active turn and makes it last until at least the given time.
	Extend(ctx context.Context, room string, token uuid.UUID, until time.Time) (Result, error)
	// End ends a live ticket and hands on its slot.
	End(ctx context.Context, room string, token uuid.UUID, ending Ending) (Result, error)

	// Admit promotes the head of the line as far as credit and free slots allow, and parks the absent on the way.
	// It is one bounded pass: call it again while it reports more.
	Admit(ctx context.Context, room string) (more bool, err error)
	// Sweep applies deadlines that have passed and hands on freed slots. It is bounded like Admit.
	Sweep(ctx context.Context, room string) (more bool, err error)
}

// Limits and constants that every engine shares.
const (
	// PassSize bounds the tickets that one batch or pass handles, which keeps each script to a few milliseconds.
	PassSize = 100
	// AdmissionCost is one admission in units of credit. A rate per minute then earns itself each millisecond.
	AdmissionCost = 60_000
	// EndedMemory is how long an ended ticket can still be told why.
	EndedMemory = 10 * time.Minute
	// OutageGap is how long Admit can go uncalled before it counts as an outage, which excuses absence.
	OutageGap = 3 * time.Second
	// PresenceSteps sets the precision of last-seen: it is rewritten once older than AbsentAfter / PresenceSteps,
	// and absence takes that much longer, so that the imprecision never costs a visitor their turn.
	PresenceSteps = 50
	// ArrivalBand is added to the arrival number to make a score. The two lower bands of 2^48 are kept for tickets
	// that go ahead of the general line.
	ArrivalBand = 2 << 48
	// NoCap is the MaxActive of a room without one.
	NoCap = -1
)

// Errors that engines return, beside problem.Unavailable.
var (
	ErrRoomNotFound    = problem.New(problem.RoomNotFound, "there is no such room")
	ErrVersionMismatch = problem.New(problem.VersionMismatch, "the room's settings have changed since they were read")
)

// RoomNotFound is ErrRoomNotFound with the room's name.
func RoomNotFound(name string) error {
	return problem.New(problem.RoomNotFound, "there is no room named %q", problem.Excerpt(name))
}
