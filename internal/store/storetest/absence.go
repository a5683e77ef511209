package storetest

import (
	"time"

	"github.com/google/uuid"

	"github.com/usher/usher/internal/store"
)

// missTurn returns a ticket that has been parked for leaving its turn unclaimed, in a room that admits nobody.
func (r *room) missTurn() uuid.UUID {
	r.set(rate(60))
	token := r.join(1)[0]
	r.set(rate(0))
	r.wait(absentAfter)
	r.hasState(store.Parked, token)
	return token
}

// An absent visitor uses no slot and no rate, and keeps their place.
var absenceCases = []testCase{
	{"absence/the absent use no rate, and return to the front", func(r *room) {
		r.set()
		absent, present := r.join(150), r.join(4)
		r.wait(silence, present...)
		r.hasCounts(154, 0, 0)

		r.set(rate(1))
		r.admit()
		r.hasState(store.Offered, present[:2]...)
		r.hasCounts(2, 150, 2)

		r.EqualValues(1, r.poll(absent[9]).Position)
		r.EqualValues(1, r.poll(absent[3]).Position)
		r.EqualValues(2, r.poll(absent[9]).Position)
		r.EqualValues(3, r.poll(present[2]).Position)
	}},

	{"absence/a poll too soon to be written still counts in full", func(r *room) {
		r.set()
		token := r.join(1)[0]
		r.wait(absentAfter/store.PresenceSteps, token)
		r.wait(absentAfter - time.Millisecond)
		r.set(rate(1))
		r.admit()
		r.hasState(store.Offered, token)
	}},

	{"absence/hidden polls, checks and rejoins are presence, and finds are not", func(r *room) {
		r.set(burst(4))
		tokens := r.join(4)
		r.wait(silence)
		r.find(tokens[0])
		r.pollHidden(tokens[1])
		r.check(tokens[2])
		r.joinAs(store.Join{Token: tokens[3]})
		r.set(rate(1))
		r.admit()
		r.hasState(store.Parked, tokens[0])
		r.hasState(store.Offered, tokens[1:]...)
		r.Equal(store.Waiting, r.pollHidden(tokens[0]).State)
	}},

	{"absence/a poll or a check claims a turn, and a join or a hidden poll does not", func(r *room) {
		r.set(rate(60), burst(4))
		tokens := r.join(4)
		r.poll(tokens[0])
		r.check(tokens[1])
		r.joinAs(store.Join{Token: tokens[2]})
		r.pollHidden(tokens[3])
		r.wait(absentAfter - time.Millisecond)
		r.sweep()
		r.hasCounts(0, 0, 4)
		r.wait(time.Millisecond)
		r.sweep()
		r.hasCounts(0, 2, 2)
		r.hasState(store.Claimed, tokens[:2]...)
	}},

	{"absence/an unclaimed turn is parked at its expiry if that is sooner", func(r *room) {
		r.set(rate(60), func(rules *store.Rules) { rules.ActiveTTL = 3 * time.Second })
		r.join(1)
		r.wait(3 * time.Second)
		r.sweep()
		r.hasCounts(0, 1, 0)
	}},

	{"absence/only a visible poll brings back a ticket that missed its turn", func(r *room) {
		token := r.missTurn()
		behind := r.join(1)[0]
		hidden := r.pollHidden(token)
		r.Equal(store.Parked, hidden.State)
		r.EqualValues(1, hidden.Position)
		r.EqualValues(1, r.poll(behind).Position)

		r.Equal(store.Waiting, r.poll(token).State)
		r.EqualValues(2, r.poll(behind).Position)
	}},

	{"absence/a second unclaimed turn ends the ticket", func(r *room) {
		token := r.missTurn()
		r.poll(token)
		r.set(rate(60))
		r.admit()
		r.wait(absentAfter)
		r.hasEnded(store.Abandoned, r.poll(token))
		r.hasCounts(0, 0, 0)
	}},

	{"absence/a place is kept until keep_place_for after parking", func(r *room) {
		token := r.missTurn()
		r.clock.Advance(keepPlace - time.Millisecond)
		r.sweep()
		r.hasState(store.Parked, token)
		r.clock.Advance(time.Millisecond)
		r.sweep()
		r.hasCounts(0, 0, 0)
		r.hasEnded(store.Abandoned, r.poll(token))
	}},

	{"absence/parked tickets count towards max waiting", func(r *room) {
		r.missTurn()
		r.set(func(rules *store.Rules) { rules.MaxWaiting = 1 })
		r.Equal(store.Full, r.joinAs(store.Join{Token: uuid.New()})[0].Outcome)
	}},

	{"absence/an outage parks nobody, and the excuse runs out", func(r *room) {
		r.set(rate(1))
		tokens := r.join(5)
		r.set(maxActive(2))
		r.clock.Advance(3 * absentAfter)
		r.sweep()
		r.set(rate(60), maxActive(3))
		r.wait(time.Second)
		r.sweep()
		r.hasState(store.Offered, tokens[:3]...)

		r.set(rate(0))
		r.wait(silence)
		r.sweep()
		r.set(rate(60))
		r.wait(time.Second)
		r.hasCounts(0, 5, 0)
	}},

	{"absence/a turn that an outage swallowed is not held against its owner", func(r *room) {
		token := r.missTurn()
		r.poll(token)
		r.set(rate(60))
		r.admit()
		r.clock.Advance(2 * turn)
		r.sweep()
		r.Equal(store.Waiting, r.poll(token).State)
	}},

	{"absence/a full room is no outage", func(r *room) {
		r.set(rate(60), maxActive(0))
		token := r.join(1)[0]
		r.wait(silence)
		r.set(maxActive(1))
		r.admit()
		r.hasState(store.Parked, token)
	}},
}
