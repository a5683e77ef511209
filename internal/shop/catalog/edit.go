package catalog

import (
	"context"
	"fmt"
	"strings"

	"gorm.io/gorm"

	"github.com/usher/usher/internal/sqldb"
)

// Create adds a concert with its shows and seats, all or nothing.
func (c *Catalog) Create(ctx context.Context, draft Draft) (concert Concert, err error) {
	details, err := draft.details()
	if err == nil {
		err = draft.checkShows()
	}
	if err == nil {
		err = c.checkRoom(ctx, details.Room)
	}
	if err != nil {
		return Concert{}, err
	}
	err = c.db.Write(ctx, func(tx *gorm.DB) error {
		row := rowOf(0, details)
		if err := tx.Create(row).Error; err != nil {
			return err
		}
		for _, show := range draft.Shows {
			if err := createShow(tx, row.ID, show); err != nil {
				return err
			}
		}
		concert, err = loadConcert(tx, row.ID)
		return err
	})
	return concert, err
}

func createShow(tx *gorm.DB, concertID int64, draft ShowDraft) error {
	show := showRow{ConcertID: concertID, StartsAt: draft.StartsAt.UnixMilli()}
	if err := tx.Create(&show).Error; err != nil {
		return err
	}
	for _, section := range draft.Sections {
		row := sectionRow{ShowID: show.ID, Section: Section{strings.TrimSpace(section.Name), section.SeatCount, *section.Price}}
		if err := tx.Create(&row).Error; err != nil {
			return err
		}
		if err := createSeats(tx, row.ID, section.SeatCount); err != nil {
			return err
		}
	}
	return nil
}

// createSeats writes its integers into the statement: binding a stadium's worth takes several times as long.
func createSeats(tx *gorm.DB, sectionID, count int64) error {
	const perStatement = 5000
	for first := int64(1); first <= count; first += perStatement {
		var values []string
		for number := first; number < first+perStatement && number <= count; number++ {
			values = append(values, fmt.Sprintf("(%d,%d)", sectionID, number))
		}
		if err := tx.Exec("INSERT INTO usher_seats (section_id, number) VALUES " + strings.Join(values, ",")).Error; err != nil {
			return err
		}
	}
	return nil
}

// Edit changes a concert's details. Holds already placed keep their end.
func (c *Catalog) Edit(ctx context.Context, id int64, patch Patch) (concert Concert, err error) {
	if patch.Room != nil {
		if err := c.checkRoom(ctx, *patch.Room); err != nil {
			return Concert{}, err
		}
	}
	err = c.db.Write(ctx, func(tx *gorm.DB) error {
		current, err := takeConcert(tx.Clauses(sqldb.ForUpdate), id)
		if err != nil {
			return err
		}
		details, err := current.patched(patch)
		if err != nil {
			return err
		}
		if err := tx.Select("*").Updates(rowOf(id, details)).Error; err != nil {
			return err
		}
		concert, err = loadConcert(tx, id)
		return err
	})
	return concert, err
}
