package journal

import (
	"log/slog"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher/usher/internal/route"
	"github.com/usher/usher/internal/sqldb"
	"github.com/usher/usher/internal/testenv"
)

func TestRoutineEventsCannotPushOutAnOperators(t *testing.T) {
	testenv.EachDB(t, func(t *testing.T, stack testenv.Stack) {
		log := slog.New(slog.DiscardHandler)
		db, err := sqldb.Open(t.Context(), stack.DB, nil, log)
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, db.Close()) })
		j := &Journal{DB: db, Log: log}
		j.RecordRequest(t.Context(), "api", "", "tour", &route.Change{Action: "clear", Old: []byte("null"), New: []byte("null")})
		for rate := range int64(10) {
			j.RecordSteering(t.Context(), "tour", rate, rate+1, "why")
		}
		require.NoError(t, j.Flush(t.Context()))
		require.NoError(t, j.pruneEvents(t.Context(), 2))

		events, err := j.Events(t.Context(), EventQuery{Limit: 100})
		require.NoError(t, err)
		require.Len(t, events, 3)
		require.JSONEq(t, `{"rate_per_minute": 10}`, string(events[0].New))
		require.Equal(t, "clear", events[2].Action)
	})
}
