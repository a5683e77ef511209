package queue

import (
	"math"
	"time"

	"github.com/usher/usher/internal/store"
)

// flow is what a node has lately seen of a room's crowd. It holds only what settings cannot tell, so that a forecast
// follows a change of rate or cap at once.
type flow struct {
	// admissionsPerPlace is below 1 when the head of the line skips the absent.
	admissionsPerPlace ratio
	secondsPerTurn     ratio
	// withdrawalsPerSecond is each waiter's chance of leaving.
	withdrawalsPerSecond ratio
}

// ratio is a quotient of two sums whose older terms fade.
type ratio struct{ top, bottom float64 }

// add counts new terms, and keeps the bottom to about the memory.
func (r ratio) add(top, bottom, memory float64) ratio {
	r.top, r.bottom = r.top+top, r.bottom+bottom
	if r.bottom > memory {
		r.top, r.bottom = r.top*memory/r.bottom, memory
	}
	return r
}

func (r ratio) or(fallback float64) float64 {
	if r.bottom <= 0 {
		return fallback
	}
	return r.top / r.bottom
}

// after adds what happened between two looks at a room. From a zero `before`, that is the room's whole history.
func (f flow) after(before, now store.Room) flow {
	was, is := before.Totals, now.Totals
	if is.Joined < was.Joined || is.Admitted < was.Admitted || is.Released < was.Released {
		// The looks crossed, or the room was made anew.
		return f
	}
	admitted := float64(is.Admitted - was.Admitted)
	places := admitted + float64(is.Skipped-was.Skipped) - float64(is.Returned-was.Returned)
	f.admissionsPerPlace = f.admissionsPerPlace.add(admitted, places, 500)
	f.secondsPerTurn = f.secondsPerTurn.add(float64(is.SlotMillis-was.SlotMillis)/1000, float64(is.Released-was.Released), 1000)
	if elapsed := now.Now.Sub(before.Now).Seconds(); elapsed > 0 && elapsed < time.Minute.Seconds() {
		waiting := float64(now.Waiting)
		f.withdrawalsPerSecond = f.withdrawalsPerSecond.add(float64(is.Withdrawn-was.Withdrawn), waiting*elapsed, 60*(waiting+10))
	}
	return f
}

func (f flow) admissionShare() float64 { return min(max(f.admissionsPerPlace.or(1), 0.05), 2) }

// eta forecasts the wait at a position, or returns nil if nobody is being admitted.
func (v *view) eta(position int64) *ETA {
	perSecond := float64(v.settings.admissionRate()) / 60
	if perSecond == 0 {
		return nil
	}
	// The visitor who asks is present, whoever else is not.
	admissions := 1 + float64(position-1)*v.flow.admissionShare()
	byRate := (admissions - float64(v.room.Credit)/store.AdmissionCost) / perSecond
	likely, soonest := byRate, byRate
	if v.settings.MaxActive != nil {
		slots := float64(*v.settings.MaxActive)
		turnsAhead := (admissions - (slots - float64(v.room.Active))) / slots
		// Until a turn has ended, nothing says how much of one a visitor uses.
		wholeTurn := time.Duration(v.settings.ActiveTTL).Seconds()
		likely = max(byRate, turnsAhead*v.flow.secondsPerTurn.or(wholeTurn))
		soonest = max(byRate, turnsAhead*v.flow.secondsPerTurn.or(wholeTurn/10))
	}
	spread := min(0.15+1/math.Sqrt(float64(position)), 0.6)
	return &ETA{
		Likely: wholeSeconds(math.Round(v.flow.withWithdrawals(likely))),
		Low:    wholeSeconds(math.Floor(v.flow.withWithdrawals(soonest) * (1 - spread))),
		High:   wholeSeconds(math.Ceil(v.flow.withWithdrawals(likely)*(1+spread)) + 1),
	}
}

// withWithdrawals shortens a wait by those ahead who will leave during it.
func (f flow) withWithdrawals(seconds float64) float64 {
	chance := f.withdrawalsPerSecond.or(0)
	if chance <= 0 || seconds <= 0 {
		return seconds
	}
	return math.Log1p(chance*seconds) / chance
}

func wholeSeconds(seconds float64) time.Duration {
	const century = 100 * 365 * 24 * 60 * 60
	return time.Duration(min(max(seconds, 1), century)) * time.Second
}
