package store

import (
	"context"

	"github.com/google/uuid"

	"github.com/usher/usher/internal/problem"
)

// endingsLimit bounds the calls to End that are in flight on a node.
const endingsLimit = 1024

var errOverloaded = problem.New(problem.Overloaded, "this node has too many requests waiting; try again shortly")

// Coalescer turns concurrent calls into batches. Each kind of call has lanes and a backlog of its own, so that a
// flood of one kind cannot crowd out another.
type Coalescer struct {
	Joins  *Lanes[Join, Result]
	Polls  *Lanes[Poll, Result]
	Checks *Lanes[uuid.UUID, Result]
	Rooms  *Lanes[struct{}, Room]

	engine  Store
	endings chan struct{}
}

// NewCoalescer batches calls to the engine.
func NewCoalescer(engine Store) *Coalescer {
	shareRoom := func(ctx context.Context, name string, askers []struct{}) ([]Room, error) {
		room, err := engine.Room(ctx, name)
		copies := make([]Room, len(askers))
		for i := range copies {
			copies[i] = room
		}
		return copies, err
	}
	return &Coalescer{
		newLanes(engine.Join), newLanes(engine.Poll), newLanes(engine.Check), newLanes(shareRoom),
		engine, make(chan struct{}, endingsLimit),
	}
}

// End is not batched, but any visitor can call it, so it is bounded too.
func (c *Coalescer) End(ctx context.Context, room string, token uuid.UUID, ending Ending) (Result, error) {
	select {
	case c.endings <- struct{}{}:
		defer func() { <-c.endings }()
		return c.engine.End(ctx, room, token, ending)
	default:
		return Result{}, errOverloaded
	}
}
