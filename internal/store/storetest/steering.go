package storetest

import (
	"time"

	"github.com/usher/usher/internal/store"
)

func (r *room) steer(version, replaces, notes string, perMinute int64) bool {
	applied, err := r.engine.Steer(r.t.Context(), r.name, store.SteeringChange{
		Version: version, Replaces: []byte(replaces), CreditCap: store.CreditCap(perMinute, 0),
		Steering: store.Steering{Rate: perMinute, Reason: "why", Notes: []byte(notes)},
	})
	r.NoError(err)
	return applied
}

func (r *room) exchange(node, report string) (others []string) {
	reports, err := r.engine.ExchangeReports(r.t.Context(), r.name, node, []byte(report))
	r.NoError(err)
	for _, other := range reports {
		others = append(others, string(other))
	}
	return others
}

// Autopilot's rate is running state, which one node of many sets.
var steeringCases = []testCase{
	{"steering/of two decisions one counts, and it refills nothing", func(r *room) {
		r.set(rate(60))
		tokens := r.join(30)
		r.False(r.steer("older settings", "", "first", 600))
		r.True(r.steer(r.version, "", "first", 600))
		r.True(r.steer(r.version, "", "first", 600), "a retry learns that it was applied")
		r.False(r.steer(r.version, "", "rival", 1))
		r.Equal(store.Steering{Rate: 600, Reason: "why", Notes: []byte("first")}, r.snapshot().Steering)
		r.Equal(r.version, r.snapshot().Version)
		r.admit()
		r.hasCounts(28, 0, 2)
		r.wait(time.Second, tokens...)
		r.hasCounts(18, 0, 12)
		r.True(r.steer(r.version, "first", "second", 1))
	}},

	{"steering/a room that admits nobody stays so", func(r *room) {
		r.set()
		r.join(3)
		r.True(r.steer(r.version, "", "first", 600))
		r.wait(time.Second)
		r.hasCounts(3, 0, 0)
		r.set()
		r.Zero(r.snapshot().Steering.Rate, "a change of settings brings its own steering")
	}},

	{"reports/each node gets the others' latest, while they are fresh", func(r *room) {
		r.set()
		r.Empty(r.exchange("a", "first of a"))
		r.Empty(r.exchange("a", "second of a"))
		r.clock.Advance(store.ReportLife)
		r.Equal([]string{"second of a"}, r.exchange("b", "of b"))
		r.ElementsMatch([]string{"second of a", "of b"}, r.exchange("c", ""))
		r.clock.Advance(time.Millisecond)
		r.Equal([]string{"of b"}, r.exchange("d", ""))
	}},
}
