package sqlqueue

import (
	"context"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/usher/usher/internal/store"
)

// Steer implements store.Store.
func (e *Engine) Steer(ctx context.Context, room string, change store.SteeringChange) (applied bool, err error) {
	err = e.inRoom(ctx, room, func(s *session) error {
		next, notes := change.Steering, s.state.SteeringNotes
		if applied = notes == string(next.Notes); applied || notes != string(change.Replaces) || s.room.Version != change.Version {
			return nil
		}
		// Time so far has earned the old rate.
		s.state.Credit, s.state.CreditAt = min(s.room.creditAt(s.now), change.CreditCap), s.now
		s.state.steer(next)
		if applied, s.rules.CreditCap = true, change.CreditCap; s.rules.RatePerMinute != 0 {
			s.rules.RatePerMinute = next.Rate
		}
		return nil
	})
	return applied && err == nil, err
}

// ExchangeReports implements store.Store. It takes no lock on the room, and a node with nothing to report only reads.
func (e *Engine) ExchangeReports(ctx context.Context, room, node string, report []byte) (others [][]byte, err error) {
	own, life := reportRow{Node: node, Report: report}, store.ReportLife.Milliseconds()
	err = e.db.Read(ctx, func(tx *gorm.DB) error {
		row, now, err := e.readRoom(tx, tx.Select("id"), room)
		if err != nil {
			return err
		}
		own.RoomID, own.MadeAt = row.ID, now
		return tx.Model(&reportRow{}).Where("room_id = ? AND node <> ? AND made_at BETWEEN ? AND ?", row.ID, node, now-life, now+life).
			Pluck("report", &others).Error
	})
	if err != nil || len(report) == 0 {
		return others, err
	}
	return others, e.db.Write(ctx, func(tx *gorm.DB) error {
		// This also drops the reports of rooms that have gone.
		if err := tx.Where("made_at < ?", own.MadeAt-10*life).Delete(&reportRow{}).Error; err != nil {
			return err
		}
		return tx.Clauses(clause.OnConflict{UpdateAll: true}).Create(&own).Error
	})
}
