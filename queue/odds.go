package queue

import "math"

// Odds are a waiter's chances that something is left for them.
type Odds string

// The odds. They are empty until there is enough to go on.
const (
	OddsLikely    Odds = "likely"
	OddsUncertain Odds = "uncertain"
	OddsUnlikely  Odds = "unlikely"
)

const (
	// leastTurns must have ended before anything is said.
	leastTurns = 30
	// drift allows for those further back buying at another rate than those seen so far.
	drift = 1.05
)

// odds are "likely" if the stock outlasts a high estimate of what those ahead and inside will take, and "unlikely" if
// a low estimate for those ahead alone uses it up.
func (v *view) odds(position, left int64) Odds {
	unsold, totals := float64(left+v.sales.Held), v.room.Totals
	turns, completed := float64(v.sales.Released-v.sales.ReleasedBefore), float64(v.sales.Completed-v.sales.CompletedBefore)
	sold := float64(v.sales.Sold)
	if sold == 0 {
		// The shop has not reported a sale, so each completed turn is taken for one item.
		turns, completed = float64(totals.Released-v.sales.ReleasedBefore), float64(totals.Completed-v.sales.CompletedBefore)
		sold = completed
	}
	if unsold == 0 {
		return OddsUnlikely
	} else if turns < leastTurns {
		return ""
	}
	basket := min(max(sold/max(completed, 1), 1), 8)
	// One standard deviation of chance, in what has been seen and again in what is to come.
	noise := func(items float64) float64 { return math.Sqrt(items * basket) }

	// Turns that have ended since the latest report have yet to come off the stock.
	ahead := float64(position-1)*min(v.flow.admissionShare(), 1) + float64(totals.Released-v.sales.Released)
	most := (ahead + float64(v.room.Active)) * (sold + noise(sold) + basket) / turns * drift
	least := ahead * max(sold-noise(sold), 0) / turns / drift
	switch {
	case left > 0 && most+noise(most) < unsold:
		return OddsLikely
	case least-noise(least) >= unsold:
		return OddsUnlikely
	default:
		return OddsUncertain
	}
}
