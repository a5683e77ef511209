package catalog

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/usher/usher/internal/sqldb"
)

// createTimeout allows for the largest concert.
const createTimeout = 2 * time.Minute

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
	err = c.db.WriteWithin(ctx, createTimeout, func(tx *gorm.DB) error {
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
	sections := make([]sectionRow, len(draft.Sections))
	for i, section := range draft.Sections {
		sections[i] = sectionRow{ShowID: show.ID, Section: Section{strings.TrimSpace(section.Name), section.SeatCount, *section.Price}}
	}
	if err := tx.Create(sections).Error; err != nil {
		return err
	}
	// MySQL does not promise consecutive ids, so they are read back.
	if err := tx.Where("show_id = ?", show.ID).Order("id").Find(&sections).Error; err != nil {
		return err
	}
	return createSeats(tx, sections)
}

// createSeats writes its integers into the statement, which spares binding a stadium's worth of parameters.
func createSeats(tx *gorm.DB, sections []sectionRow) error {
	var seats []string
	for _, section := range sections {
		for number := range section.Section.SeatCount {
			seats = append(seats, fmt.Sprintf("(%d,%d)", section.ID, number+1))
		}
	}
	for values := range slices.Chunk(seats, 5000) {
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
