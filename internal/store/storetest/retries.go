package storetest

import (
	"time"

	"github.com/google/uuid"

	"github.com/usher/usher/internal/store"
)

// An operation that runs twice has the effect of once.
var retryCases = []testCase{
	{"retries/join", func(r *room) {
		r.set(rate(1))
		joins := []store.Join{{Token: uuid.New()}, {Token: uuid.New(), User: "ann"}, {Token: uuid.New()}}
		first := r.joinAs(joins...)
		before := r.snapshot()
		for i, again := range r.joinAs(joins...) {
			r.Equal(store.Found, again.Outcome)
			r.Equal(first[i].Ticket, again.Ticket)
		}
		r.Equal(before, r.snapshot())
	}},

	{"retries/join within one batch", func(r *room) {
		r.set()
		join := store.Join{Token: uuid.New()}
		results := r.joinAs(join, join)
		r.Equal([]store.Outcome{store.Created, store.Found}, []store.Outcome{results[0].Outcome, results[1].Outcome})
		r.hasCounts(1, 0, 0)
	}},

	{"retries/join after the ticket has ended, and after it is forgotten", func(r *room) {
		r.set()
		token := r.join(1)[0]
		r.end(token, store.Left)
		r.hasEnded(store.Left, r.joinAs(store.Join{Token: token})[0].Ticket)
		r.clock.Advance(store.EndedMemory)
		r.Equal(store.Created, r.joinAs(store.Join{Token: token})[0].Outcome)
		r.sweep()
		r.EqualValues(1, r.poll(token).Position)
	}},

	{"retries/end", func(r *room) {
		r.set(rate(600), burst(10), maxActive(1))
		token := r.join(4)[0]
		first := r.end(token, store.Completed)
		before := r.snapshot()
		r.Equal(first, r.end(token, store.Completed))
		r.Equal(first, r.end(token, store.Revoked))
		r.Equal(before, r.snapshot())
	}},

	{"retries/admit and sweep", func(r *room) {
		r.set(rate(60))
		r.join(20)
		r.wait(absentAfter + 2*time.Second)
		r.sweep()
		before := r.snapshot()
		r.admit()
		r.sweep()
		r.Equal(before, r.snapshot())
	}},

	{"retries/put", func(r *room) {
		r.set(rate(1))
		create := r.change()
		create.Replaces, create.Version = "", r.version
		r.join(3)
		r.NoError(r.engine.PutRoom(r.t.Context(), r.name, create))
		r.Zero(r.snapshot().Credit)

		update := r.change()
		r.NoError(r.engine.PutRoom(r.t.Context(), r.name, update))
		r.NoError(r.engine.PutRoom(r.t.Context(), r.name, update))
		r.Equal(update.Version, r.snapshot().Version)
	}},

	{"retries/clear spares those who joined in between", func(r *room) {
		r.set()
		r.join(2)
		r.NoError(r.engine.ClearRoom(r.t.Context(), r.name, "once"))
		newcomer := r.join(1)
		r.NoError(r.engine.ClearRoom(r.t.Context(), r.name, "once"))
		r.hasState(store.Waiting, newcomer...)
		r.NoError(r.engine.ClearRoom(r.t.Context(), r.name, "again"))
		r.hasState(forgotten, newcomer...)
	}},
}
