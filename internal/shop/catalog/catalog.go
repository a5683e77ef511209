package catalog

import (
	"context"
	"errors"
	"time"

	"gorm.io/gorm"

	"github.com/usher/usher/internal/problem"
	"github.com/usher/usher/internal/sqldb"
)

// Catalog reads and edits concerts.
type Catalog struct {
	db        *sqldb.DB
	checkRoom func(ctx context.Context, room string) error
}

// New returns a catalog that asks checkRoom before it ties a concert to a room.
func New(db *sqldb.DB, checkRoom func(ctx context.Context, room string) error) *Catalog {
	return &Catalog{db: db, checkRoom: checkRoom}
}

// Page is a stretch of the concerts, in order of id.
type Page struct {
	Concerts []Summary `json:"concerts"`
	// NextAfter continues the list, if there is more.
	NextAfter int64 `json:"next_after,omitzero"`
}

// List returns up to limit concerts whose id is above after.
func (c *Catalog) List(ctx context.Context, after int64, limit int) (Page, error) {
	var rows []concertRow
	err := c.db.Read(ctx, func(tx *gorm.DB) error {
		return tx.Where("id > ?", after).Order("id").Limit(limit + 1).Find(&rows).Error
	})
	page := Page{Concerts: []Summary{}}
	if len(rows) > limit {
		rows, page.NextAfter = rows[:limit], rows[limit-1].ID
	}
	for _, row := range rows {
		page.Concerts = append(page.Concerts, row.summary())
	}
	return page, err
}

// Concert returns one concert.
func (c *Catalog) Concert(ctx context.Context, id int64) (concert Concert, err error) {
	err = c.db.Read(ctx, func(tx *gorm.DB) error {
		concert, err = loadConcert(tx, id)
		return err
	})
	return concert, err
}

func takeConcert(tx *gorm.DB, id int64) (Summary, error) {
	var row concertRow
	err := tx.Take(&row, "id = ?", id).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		err = problem.New(problem.ConcertNotFound, "there is no concert %d", id)
	}
	return row.summary(), err
}

func loadConcert(tx *gorm.DB, id int64) (Concert, error) {
	summary, err := takeConcert(tx, id)
	if err != nil {
		return Concert{}, err
	}
	var rows []struct {
		ShowID, StartsAt int64
		Section          Section `gorm:"embedded"`
	}
	err = tx.Raw(`SELECT show_id, starts_at, name, seat_count, price
		FROM usher_shows shows JOIN usher_sections sections ON sections.show_id = shows.id
		WHERE concert_id = ? ORDER BY shows.id, sections.id`, id).Scan(&rows).Error

	concert := Concert{Summary: summary}
	for i, row := range rows {
		if i == 0 || row.ShowID != rows[i-1].ShowID {
			concert.Shows = append(concert.Shows, Show{ID: row.ShowID, StartsAt: time.UnixMilli(row.StartsAt).UTC()})
		}
		show := &concert.Shows[len(concert.Shows)-1]
		show.Sections = append(show.Sections, row.Section)
	}
	return concert, err
}
