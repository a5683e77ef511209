package rehearsal

import (
	"fmt"
	"strings"
)

// finding is one line of the report, in words. The text and the page share them.
type finding struct {
	Topic, Text string
	Broken      bool
}

func (r *Report) headline() string {
	switch {
	case r.Verdict == Held:
		return "Every promise that was judged held."
	case r.Verdict == Inconclusive:
		return "Inconclusive: " + r.Incomplete + "."
	case r.Incomplete != "":
		return "A promise was broken. The run is also incomplete: " + r.Incomplete + "."
	default:
		return "A promise was broken."
	}
}

func (r *Report) findings() []finding {
	v := r.Violations
	return []finding{
		{Topic: "Crowd", Text: fmt.Sprintf("%d joined in %.0f s: %d admitted, %d completed, %d left the line, %d slept",
			r.Joined, r.Seconds, r.Admitted, r.Completed, r.Left, r.Slept)},
		{"Order", fmt.Sprintf("%d visitors were overtaken while present", v.Order), v.Order > 0},
		{"Places", fmt.Sprintf("%d lost while their owner kept polling", v.LostPlaces), v.LostPlaces > 0},
		{"Gate", fmt.Sprintf("%d wrong answers", v.Gate), v.Gate > 0},
		{"Rate", r.rateInWords(), v.Rate > 0},
		{"Active", r.capInWords(), v.Cap > 0},
		{Topic: "Absence", Text: fmt.Sprintf("about %d unclaimed turns; %.0f slot-seconds lost, %.1f%% of all slot time",
			r.UnclaimedTurns, r.IdleSlotSeconds, 100*r.IdleSlotSeconds/max(r.SlotSeconds, 1))},
		{Topic: "ETA", Text: r.etaInWords()},
	}
}

func (r *Report) rateInWords() string {
	text := "no line formed for long enough to measure it"
	achieved, set := r.AchievedRatePerMinute, r.Limits.RatePerMinute
	if achieved != nil {
		text = fmt.Sprintf("%.0f a minute while there was a line", *achieved)
	}
	if set == nil {
		return text + "; not judged, since the set rate is unknown"
	}
	if achieved != nil && *set > 0 {
		text += fmt.Sprintf(", %.0f%% of the %d set", 100**achieved/float64(*set), *set)
	}
	if r.Violations.Rate > 0 {
		text += fmt.Sprintf("; at worst %d admissions too many", r.Violations.Rate)
	}
	return text
}

func (r *Report) capInWords() string {
	text := fmt.Sprintf("a peak of %d seen inside at once", r.PeakActive)
	if r.Limits.MaxActive == nil {
		text += "; no cap is known"
	} else {
		text += fmt.Sprintf(", with a cap of %d", *r.Limits.MaxActive)
	}
	if r.RanOut > 0 {
		text += fmt.Sprintf("; %d turns ran out mid-visit", r.RanOut)
	}
	return text
}

func (r *Report) etaInWords() string {
	if r.ETA == nil {
		return "not scored: nobody was past position 100 once absent_after and one visit had gone by"
	}
	return fmt.Sprintf("median error %.1f%%; the range held %.1f%% of the time, and was %.0f%% of the ETA wide",
		100*r.ETA.MedianError, 100*r.ETA.RangeHeld, 100*r.ETA.MedianWidth)
}

// Text is the report for a terminal.
func (r *Report) Text() string {
	var text strings.Builder
	for _, f := range r.findings() {
		if f.Broken {
			f.Text = "BROKEN: " + f.Text
		}
		fmt.Fprintf(&text, "%-9s%s\n", f.Topic, f.Text)
	}
	fmt.Fprintf(&text, "\n%-9s%9s%8s%9s%9s%9s%9s\n", "Request", "count", "failed", "p50 ms", "p95 ms", "p99 ms", "max ms")
	for _, l := range r.Latency {
		fmt.Fprintf(&text, "%-9s%9d%8d%9.1f%9.1f%9.1f%9.1f\n", l.Request, l.Count, l.Failed, l.P50, l.P95, l.P99, l.Max)
	}
	return text.String() + "\n" + r.headline() + "\n"
}
