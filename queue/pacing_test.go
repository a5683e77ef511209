package queue

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// intervals are the distinct answers, in seconds, that a position gets.
func intervals(settings Settings, position int64, eta *ETA, pressure float64) []int {
	seen := map[int]bool{}
	for range 2000 {
		seen[int(settings.pollWhileWaiting(position, eta, pressure).Seconds())] = true
	}
	return slices.Sorted(maps.Keys(seen))
}

func TestPollsRunFromOneSecondAtTheFrontToThirtyAtTheBack(t *testing.T) {
	for _, rate := range []int{0, 1, 600, 60_000} {
		settings := DefaultSettings()
		settings.RatePerMinute = rate
		require.Equal(t, []int{1}, intervals(settings, 1, nil, 0))
		back := intervals(settings, 1_000_000, nil, 0)
		require.Subset(t, []int{22, 23, 24, 25, 26, 27, 28, 29, 30}, back)
		require.Subset(t, back, []int{23, 30})
	}
}

func TestPollsStayWellUnderAbsenceAndTheTurn(t *testing.T) {
	impatient, brief := DefaultSettings(), DefaultSettings()
	impatient.AbsentAfter, brief.ActiveTTL = Duration(10*time.Second), Duration(2*time.Second)
	require.Equal(t, []int{2, 3}, intervals(impatient, 1_000_000, nil, 0))
	require.Equal(t, []int{1}, intervals(brief, 1_000_000, nil, 0))
}

func TestPollsSlowDownBehindACap(t *testing.T) {
	settings, slow := DefaultSettings(), &ETA{Low: time.Hour}
	settings.RatePerMinute = 600_000
	require.Equal(t, []int{1}, intervals(settings, 5, slow, 0))
	require.Contains(t, intervals(settings, 300, slow, 0), 30)
}

func TestPressureStretchesTheBackAndSparesTheFront(t *testing.T) {
	settings := DefaultSettings()
	require.Equal(t, []int{1}, intervals(settings, 100, nil, 1))
	back := intervals(settings, 1_000_000, nil, 1)
	require.Equal(t, []int{45, 60}, []int{back[0], back[len(back)-1]}, "up to half of absent_after")
	settings.AbsentAfter = Duration(time.Hour)
	require.Contains(t, intervals(settings, 1_000_000, nil, 1), 120)
}
