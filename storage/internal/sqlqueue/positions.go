package sqlqueue

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/usher/usher/internal/store"
)

// addPositions gives each ticket in line its exact position. SQL has no rank, only counting, so the batch shares the
// work: it counts the stretches between its scores once each, starting from the nearer end of the line.
func (s *session) addPositions(results []store.Result) error {
	var scores []int64
	for _, result := range results {
		if result.Ticket.State.InLine() {
			scores = append(scores, result.Ticket.Score)
		}
	}
	if len(scores) == 0 || s.scheduled() {
		return nil
	}
	slices.Sort(scores)
	scores = slices.Compact(scores)

	ahead, err := s.countAhead(scores)
	if err != nil {
		return err
	}
	ties, err := s.drawnWith(scores)
	if err != nil {
		return err
	}
	for i := range results {
		if ticket := &results[i].Ticket; ticket.State.InLine() {
			at, _ := slices.BinarySearch(scores, ticket.Score)
			ticket.Position = ahead[at] + 1
			for _, other := range ties {
				if other.Score == ticket.Score && bytes.Compare(other.Token, ticket.Token[:]) < 0 {
					ticket.Position++
				}
			}
		}
	}
	return nil
}

// drawnWith returns the waiting tickets that have one of the sorted scores, if it is from a draw: only those can tie.
func (s *session) drawnWith(scores []int64) (tickets []ticketRow, err error) {
	if drawn, _ := slices.BinarySearch(scores, store.ArrivalBand); drawn > 0 {
		err = s.ticketsBy("usher_tickets_line").Select("score, token").
			Where("state = ? AND score IN ?", store.Waiting, scores[:drawn]).Find(&tickets).Error
	}
	return tickets, err
}

// countAhead counts the waiting tickets below each of the sorted scores.
func (s *session) countAhead(scores []int64) ([]int64, error) {
	aboutFirst := s.lastScore() - s.state.Waiting
	if scores[0]-aboutFirst <= s.lastScore()-scores[len(scores)-1] {
		counts, err := s.countBetween(slices.Concat([]int64{0}, scores))
		for i := 1; i < len(counts); i++ {
			counts[i] += counts[i-1]
		}
		return counts, err
	}
	counts, err := s.countBetween(slices.Concat(scores, []int64{math.MaxInt64}))
	ahead := s.state.Waiting
	for i, count := range slices.Backward(counts) {
		ahead -= count
		counts[i] = ahead
	}
	return counts, err
}

// countBetween counts the waiting tickets from each bound up to the next, in one statement.
func (s *session) countBetween(bounds []int64) ([]int64, error) {
	if err := s.flush(); err != nil {
		return nil, err
	}
	table := s.db.Indexed(ticketsTable, "usher_tickets_line")
	stretches := make([]string, len(bounds)-1)
	for i := range stretches {
		stretches[i] = fmt.Sprintf(
			"SELECT %d AS stretch, COUNT(*) AS tickets FROM %s WHERE room_id = %d AND state = %d AND score >= %d AND score < %d",
			i, table, s.room.ID, store.Waiting, bounds[i], bounds[i+1])
	}
	var rows []struct{ Stretch, Tickets int64 }
	err := s.tx.Raw(strings.Join(stretches, " UNION ALL ")).Scan(&rows).Error
	counts := make([]int64, len(stretches))
	for _, row := range rows {
		counts[row.Stretch] = row.Tickets
	}
	return counts, err
}
