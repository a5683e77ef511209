package rehearsal

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/usher/usher/internal/client"
	"github.com/usher/usher/internal/problem"
)

// Rehearsal is one run of a plan against a room.
type Rehearsal struct {
	plan Plan
	room client.Room
	// id keeps this run's users apart from an earlier run's.
	id          string
	start       time.Time
	connections chan struct{}
	meters      [requestKinds]meter

	waiting, inside, finished atomic.Int64
}

// New prepares a rehearsal.
func New(room client.Room, plan Plan) *Rehearsal {
	return &Rehearsal{
		plan: plan, room: room, id: strings.ToLower(rand.Text()[:8]), start: time.Now(),
		connections: make(chan struct{}, plan.Connections),
	}
}

// Progress returns how many visitors are done, and a line about the rest.
func (r *Rehearsal) Progress() (done int64, status string) {
	done = r.finished.Load()
	return done, fmt.Sprintf("%v: %d waiting, %d inside, %d of %d done",
		r.now().Round(time.Second), r.waiting.Load(), r.inside.Load(), done, r.plan.Crowd.Visitors)
}

// Run returns when everyone is done, at the time limit, or when ctx ends. In each case it gives back the tickets that
// are still live. Its error means that the room could not be rehearsed, not that it failed.
func (r *Rehearsal) Run(ctx context.Context) (*Report, error) {
	// An unknown room or a dead server should fail now, not be retried until the time limit.
	if _, err := r.room.Poll(ctx, ""); problem.CodeOf(err) != problem.TicketNotFound && err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, r.plan.TimeLimit)
	defer cancel()
	crowd, running := errgroup.WithContext(limited)
	visitors := make([]*visitor, r.plan.Crowd.Visitors)
	for i, script := range r.plan.Crowd.scripts() {
		visitors[i] = &visitor{rehearsal: r, number: i, script: script}
		crowd.Go(func() error { return visitors[i].run(running) })
	}
	err := crowd.Wait()
	length, cutShort := r.now(), limited.Err() != nil
	r.giveBack(context.WithoutCancel(ctx), visitors)
	if err != nil && !cutShort {
		return nil, err
	}

	var diaries []*diary
	for _, v := range visitors {
		if v.token != "" {
			diaries = append(diaries, &v.diary)
		}
	}
	if len(diaries) == 0 {
		return nil, errors.New("stopped before any visitor had joined")
	}
	return r.report(diaries, length, cutShort), nil
}

// giveBack leaves the room as the rehearsal found it. A ticket that it cannot end lapses by itself.
func (r *Rehearsal) giveBack(ctx context.Context, visitors []*visitor) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	var leaving sync.WaitGroup
	for _, v := range visitors {
		if v.token != "" && !v.diary.completed && ctx.Err() == nil {
			r.connections <- struct{}{}
			leaving.Go(func() {
				_ = r.room.Leave(ctx, v.token)
				<-r.connections
			})
		}
	}
	leaving.Wait()
}

func (r *Rehearsal) now() time.Duration { return time.Since(r.start) }

// exchange brackets a request: the server acted somewhere between the two times.
type exchange struct{ sent, answered time.Duration }

// send makes a request, again after a pause for as long as the server is unavailable or sheds it.
func (r *Rehearsal) send(ctx context.Context, kind requestKind, request func() error) (exchange, error) {
	var times exchange
	for attempt := 0; ; attempt++ {
		select {
		case r.connections <- struct{}{}:
		case <-ctx.Done():
			return times, ctx.Err()
		}
		sent := r.now()
		err := request()
		times.answered = r.now()
		<-r.connections
		if attempt == 0 {
			times.sent = sent
		}
		if ctx.Err() != nil {
			return times, ctx.Err()
		}
		code := problem.CodeOf(err)
		failed := code == problem.Unavailable || code == problem.Overloaded || code == problem.RoomFull
		r.meters[kind].add(times.answered-sent, failed)
		if !failed {
			return times, err
		}
		if err := sleep(ctx, time.Second); err != nil {
			return times, err
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
