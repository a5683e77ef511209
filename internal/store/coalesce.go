package store

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"

	"github.com/google/uuid"

	"github.com/usher/usher/internal/problem"
)

// backlogLimit bounds the calls of one kind that wait inside a node. The rest are shed.
const backlogLimit = 8192

var errOverloaded = problem.New(problem.Overloaded, "this node has too many requests waiting; try again shortly")

// Coalescer turns concurrent calls into batches. Each kind of call has lanes and a backlog of its own, so that a
// flood of one kind cannot crowd out another.
type Coalescer struct {
	Joins  *Lanes[Join, Result]
	Polls  *Lanes[Poll, Result]
	Checks *Lanes[uuid.UUID, Result]
	Rooms  *Lanes[struct{}, Room]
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
	return &Coalescer{newLanes(engine.Join), newLanes(engine.Poll), newLanes(engine.Check), newLanes(shareRoom)}
}

// Lanes runs one batch at a time for each room. A call to an idle room starts at once; calls that arrive meanwhile
// form the next batch.
type Lanes[In, Out any] struct {
	run func(ctx context.Context, room string, in []In) ([]Out, error)

	mu sync.Mutex
	// queued has an entry exactly while a goroutine drains that room.
	queued  map[string][]*batch[In, Out]
	backlog int
}

type batch[In, Out any] struct {
	in   []In
	out  []Out
	err  error
	done chan struct{}
}

func newLanes[In, Out any](run func(context.Context, string, []In) ([]Out, error)) *Lanes[In, Out] {
	return &Lanes[In, Out]{run: run, queued: map[string][]*batch[In, Out]{}}
}

// Do adds a call to the room's next batch and waits for its answer. A caller who gives up does not cancel the batch.
func (l *Lanes[In, Out]) Do(ctx context.Context, room string, in In) (Out, error) {
	var none Out
	joined, index := l.enqueue(room, in)
	if joined == nil {
		return none, errOverloaded
	}
	select {
	case <-joined.done:
	case <-ctx.Done():
		return none, ctx.Err()
	}
	if joined.err != nil {
		return none, joined.err
	}
	return joined.out[index], nil
}

func (l *Lanes[In, Out]) enqueue(room string, in In) (*batch[In, Out], int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.backlog >= backlogLimit {
		return nil, 0
	}
	l.backlog++
	batches, draining := l.queued[room]
	if len(batches) == 0 || len(batches[len(batches)-1].in) == PassSize {
		batches = append(batches, &batch[In, Out]{done: make(chan struct{})})
		l.queued[room] = batches
	}
	last := batches[len(batches)-1]
	last.in = append(last.in, in)
	if !draining {
		go l.drain(room)
	}
	return last, len(last.in) - 1
}

func (l *Lanes[In, Out]) drain(room string) {
	for next := l.take(room); next != nil; next = l.take(room) {
		next.out, next.err = l.runGuarded(room, next.in)
		if problem.CodeOf(next.err) == problem.Unavailable {
			// Those behind would each sit out a timeout of their own.
			l.failQueued(room, next.err)
		}
		l.finish(next)
	}
}

func (l *Lanes[In, Out]) take(room string) *batch[In, Out] {
	l.mu.Lock()
	defer l.mu.Unlock()
	batches := l.queued[room]
	if len(batches) == 0 {
		delete(l.queued, room)
		return nil
	}
	l.queued[room] = batches[1:]
	return batches[0]
}

func (l *Lanes[In, Out]) failQueued(room string, err error) {
	l.mu.Lock()
	batches := l.queued[room]
	l.queued[room] = nil
	l.mu.Unlock()
	for _, doomed := range batches {
		doomed.err = err
		l.finish(doomed)
	}
}

func (l *Lanes[In, Out]) finish(b *batch[In, Out]) {
	l.mu.Lock()
	l.backlog -= len(b.in)
	l.mu.Unlock()
	close(b.done)
}

// runGuarded keeps a panic from killing the process: no HTTP server's recovery covers this goroutine.
// Engines set their own timeouts.
func (l *Lanes[In, Out]) runGuarded(room string, in []In) (out []Out, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("store panicked: %v\n%s", cause, debug.Stack())
		}
	}()
	return l.run(context.Background(), room, in)
}
