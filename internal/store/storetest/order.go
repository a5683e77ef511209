package storetest

import (
	"time"

	"github.com/google/uuid"

	"github.com/usher/usher/internal/store"
)

// Nobody is admitted while someone present has a lower score, and scores never come from a clock.
var orderCases = []testCase{
	{"order/joins in one millisecond keep their order", func(r *room) {
		r.set(burst(120))
		tokens := r.join(250)
		for i, result := range r.pollAll(false, tokens...) {
			r.EqualValues(i+1, result.Ticket.Position)
			r.EqualValues(store.ArrivalBand+i+1, result.Ticket.Score)
		}
		r.set(rate(1))
		r.admit()
		r.hasState(store.Offered, tokens[:120]...)
		r.hasState(store.Waiting, tokens[120:]...)
	}},

	{"order/a clock that steps back reorders nobody", func(r *room) {
		r.set()
		r.join(2)
		r.clock.Advance(-time.Hour)
		r.EqualValues(3, r.poll(r.join(1)[0]).Position)
	}},

	{"order/positions are exact at either end, alone or in a batch", func(r *room) {
		r.set()
		tokens := r.join(30)
		for _, gone := range []int{0, 7, 8, 28} {
			r.end(tokens[gone], store.Left)
		}
		want := map[int]int64{1: 1, 6: 6, 9: 7, 20: 18, 27: 25, 29: 26}
		for _, batch := range [][]int{{1}, {9}, {20}, {29}, {9, 1, 6}, {29, 20, 27, 20}, {29, 1}} {
			var polled []uuid.UUID
			for _, i := range batch {
				polled = append(polled, tokens[i])
			}
			for n, result := range r.pollAll(false, polled...) {
				r.Equal(want[batch[n]], result.Ticket.Position, "batch %v", batch)
			}
		}
	}},

	{"order/a quiet room admits on joining", func(r *room) {
		r.set(rate(60))
		results := r.joinAs(store.Join{Token: uuid.New()}, store.Join{Token: uuid.New()}, store.Join{Token: uuid.New()})
		r.Equal(store.Offered, results[1].Ticket.State)
		r.Equal(r.clock.Now().Add(turn), results[1].Ticket.ExpiresAt)
		r.Equal(store.Waiting, results[2].Ticket.State)
		r.EqualValues(1, results[2].Ticket.Position)
	}},

	{"order/each join of a mixed batch gets its exact place", func(r *room) {
		r.set()
		earlier := r.join(3)
		r.set(rate(60))
		twice := store.Join{Token: uuid.New()}
		var places []int64
		for _, result := range r.joinAs(
			store.Join{Token: uuid.New(), User: "ann"}, twice, store.Join{Token: earlier[2]}, store.Join{Token: uuid.New(), User: "ann"},
			store.Join{Token: uuid.New()}, twice, store.Join{Token: uuid.New()}, store.Join{Token: uuid.New()},
		) {
			places = append(places, result.Ticket.Position)
		}
		r.Equal([]int64{2, 3, 1, 2, 4, 3, 5, 6}, places)
	}},

	{"order/a newcomer's join admits those ahead first", func(r *room) {
		r.set()
		earlier := r.join(2)
		r.set(rate(60))
		r.hasState(store.Waiting, r.join(1)...)
		r.hasState(store.Offered, earlier...)
	}},

	{"order/a line that waits for a month is not dropped", func(r *room) {
		r.set()
		tokens := r.join(3)
		r.clock.Advance(30 * 24 * time.Hour)
		r.admit()
		r.sweep()
		r.EqualValues(3, r.poll(tokens[2]).Position)
	}},
}
