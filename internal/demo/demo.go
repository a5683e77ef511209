// Package demo stages a sample sale: a concert, a funded user and a crowd that is already waiting.
package demo

import (
	"context"
	"fmt"
	"time"

	"github.com/usher/usher/internal/node"
	"github.com/usher/usher/internal/shop/catalog"
	"github.com/usher/usher/internal/wire"
	"github.com/usher/usher/queue"
)

// The sale's names and sizes.
const (
	Room = "tour"
	User = "you"

	ratePerMinute = 300
	crowdSize     = 100
	funds         = 50_000
)

// Sale is a staged sale on one node.
type Sale struct {
	// UserToken signs in as User, whose wallet has money.
	UserToken string
	ShowID    int64
	// SeatID is a seat that the crowd leaves alone.
	SeatID int64

	node  *node.Node
	crowd []*fan
	// crowdSeats are those that the crowd has yet to buy.
	crowdSeats []int64
	arrivals   int
}

// Stage creates the room, the concert and the crowd on an empty node.
func Stage(ctx context.Context, n *node.Node) (*Sale, error) {
	_, err := n.Queue.EditRoom(ctx, Room, func(room *queue.Room) error {
		room.Settings.RatePerMinute = ratePerMinute
		room.Settings.MaxActive = new(60)
		room.Settings.Message = "Welcome. Keep polling and you keep your place."
		return nil
	})
	if err != nil {
		return nil, err
	}
	sale := &Sale{node: n}
	if err := sale.createConcert(ctx); err != nil {
		return nil, err
	}
	if _, err := n.Shop.Booking.Credit(ctx, User, "demo", funds); err != nil {
		return nil, err
	}
	if sale.UserToken, err = n.Shop.Users.Sign(User, time.Now().Add(24*time.Hour)); err != nil {
		return nil, err
	}
	return sale, sale.topUpCrowd(ctx)
}

func (s *Sale) createConcert(ctx context.Context) error {
	inAMonth := time.Now().UTC().AddDate(0, 1, 0).Truncate(24 * time.Hour).Add(20 * time.Hour)
	concert, err := s.node.Shop.Catalog.Create(ctx, catalog.Draft{
		Title: "Sample Concert", Category: "rock", Room: Room,
		Shows: []catalog.ShowDraft{{StartsAt: wire.Time{Time: inAMonth}, Sections: []catalog.SectionDraft{
			{Name: "Front", SeatCount: 20, Price: new(int64(12_000))},
			{Name: "Stalls", SeatCount: 480, Price: new(int64(6_500))},
		}}},
	})
	if err != nil {
		return fmt.Errorf("create the sample concert: %w", err)
	}
	s.ShowID = concert.Shows[0].ID
	seats, err := s.node.Shop.Booking.Seats(ctx, s.ShowID, "")
	if err != nil {
		return err
	}
	s.SeatID = seats[0].ID
	for _, seat := range seats {
		if seat.Section == "Stalls" {
			s.crowdSeats = append(s.crowdSeats, seat.ID)
		}
	}
	return nil
}
