package queue

import (
	"math"
	"math/rand/v2"
	"time"
)

const (
	slowestPollSeconds = 30
	// pollsPerWait is how many polls a visitor would make before their turn, if the interval stayed as it is.
	pollsPerWait = 10
	// jitter is the share by which an interval is shortened at most, so that a crowd which came together drifts apart.
	jitter = 0.25
)

// pollWhileWaiting goes by the set rate, which the line cannot outrun, rather than by the ETA, which it can: so
// nobody sleeps through the start of their turn when a pause ends or slots free up.
func (s *Settings) pollWhileWaiting(position int64) time.Duration {
	perSecond := max(float64(s.RatePerMinute)/60, 1)
	return s.pollAfter(float64(position) / perSecond / pollsPerWait)
}

func (s *Settings) pollWhileActive() time.Duration { return s.pollAfter(slowestPollSeconds) }

// pollAfter leaves room for two lost polls before a visitor counts as absent or an unclaimed turn runs out.
func (s *Settings) pollAfter(seconds float64) time.Duration {
	slowest := min(slowestPollSeconds, math.Floor(time.Duration(min(s.AbsentAfter, s.ActiveTTL)).Seconds()/3))
	seconds = min(seconds, slowest) * (1 - jitter*rand.Float64())
	// Rounding at random spreads short intervals too.
	return time.Duration(max(1, math.Floor(seconds+rand.Float64()))) * time.Second
}
