package storetest

import (
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/usher/usher/internal/store"
)

func (r *room) joinUser(user string) store.Result {
	return r.joinAs(store.Join{Token: uuid.New(), User: user})[0]
}

// A user has one live ticket in a room.
var userCases = []testCase{
	{"users/one ticket follows its user through every state", func(r *room) {
		r.set()
		first := r.joinAs(store.Join{Token: uuid.New(), User: "ann"}, store.Join{Token: uuid.New(), User: "ann"})
		token := first[0].Ticket.Token
		rejoinsAs := func(state store.State) {
			again := r.joinUser("ann")
			r.Equal(store.Found, again.Outcome)
			r.Equal(token, again.Ticket.Token)
			r.Equal(state, again.Ticket.State)
		}
		r.Equal(token, first[1].Ticket.Token)
		rejoinsAs(store.Waiting)
		r.set(rate(60))
		rejoinsAs(store.Offered)
		r.set(rate(0))
		r.wait(absentAfter)
		r.sweep()
		r.Equal(store.Parked, r.findUser("ann").State)
		rejoinsAs(store.Waiting)
		r.hasCounts(1, 0, 0)
	}},

	{"users/after an ending comes a new ticket, which outlives the old one's memory", func(r *room) {
		r.set(rate(60), neverAbsent)
		r.end(r.joinUser("ann").Ticket.Token, store.Completed)
		r.hasEnded(store.Completed, r.findUser("ann"))

		second := r.joinUser("ann")
		r.Equal(store.Created, second.Outcome)
		r.clock.Advance(store.EndedMemory + time.Second)
		r.sweep()
		r.Equal(second.Ticket.Token, r.findUser("ann").Token)
	}},

	{"users/an expired turn frees its user without a sweep", func(r *room) {
		r.set(rate(60))
		r.poll(r.joinUser("ann").Ticket.Token)
		r.clock.Advance(turn)
		r.Equal(store.Created, r.joinUser("ann").Outcome)
	}},

	{"users/signing in with an anonymous ticket leaves the user one place, the better", func(r *room) {
		r.set()
		tokens := r.join(3)
		bring := func(token uuid.UUID, user string) store.Ticket {
			return r.joinAs(store.Join{Token: token, User: user})[0].Ticket
		}
		r.Equal("ann", bring(tokens[1], "ann").User)
		r.Equal("ann", bring(tokens[1], "bob").User)
		r.Equal(tokens[1], bring(tokens[2], "ann").Token)
		r.Empty(r.find(tokens[2]).User)

		r.Equal(tokens[0], bring(tokens[0], "ann").Token)
		r.hasEnded(store.Left, r.find(tokens[1]))
		r.Equal(tokens[0], r.joinUser("ann").Ticket.Token)
		r.set(rate(60))
		r.Equal(tokens[0], r.joinUser("ann").Ticket.Token)
		r.Equal(tokens[0], r.joinUser("ann").Ticket.Token, "also once admitted")
		r.Equal(tokens[0], bring(tokens[2], "ann").Token)
	}},

	{"users/ids are compared byte for byte", func(r *room) {
		r.set()
		for _, user := range []string{"ann", "Ann", "ann ", "ánn", "ann\x00x", "'; --", "0", "00", strings.Repeat("é", 127)} {
			joined := r.joinUser(user)
			r.Equal(store.Created, joined.Outcome, "%q", user)
			r.Equal(user, r.poll(joined.Ticket.Token).User)
			r.Equal(joined.Ticket.Token, r.findUser(user).Token)
		}
	}},
}
