package sales

import (
	"context"

	"gorm.io/gorm"
)

// paymentsIn reads only the covering index.
func (r *Ranking) paymentsIn(tx *gorm.DB, period Period) *gorm.DB {
	return tx.Table(r.db.Indexed("usher_payments", "usher_payments_sales")).
		Where("created_at >= ? AND created_at < ?", period.start.UnixMilli(), period.start.Add(durations[period.Length]).UnixMilli())
}

func (r *Ranking) seatsInSQL(ctx context.Context, period Period) (seats int64, err error) {
	err = r.db.Read(ctx, func(tx *gorm.DB) error {
		return r.paymentsIn(tx, period).Select("COALESCE(SUM(seat_count), 0)").Scan(&seats).Error
	})
	return seats, err
}

// talliesInSQL returns every concert that sold a seat, best first.
func (r *Ranking) talliesInSQL(ctx context.Context, period Period) (tallies []Tally, err error) {
	err = r.db.Read(ctx, func(tx *gorm.DB) error {
		return r.paymentsIn(tx, period).Select("concert_id, SUM(seat_count) AS seats").
			Group("concert_id").Order("seats DESC, concert_id DESC").Scan(&tallies).Error
	})
	return tallies, err
}
