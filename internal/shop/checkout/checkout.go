// Package checkout ties booking to the queue: it puts the gate in front of seats, holds and payments, and ends a turn
// once it has bought. It is the only package that knows both.
package checkout

import (
	"context"
	"crypto/sha256"
	"errors"
	"log/slog"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/usher/usher/gate"
	"github.com/usher/usher/internal/problem"
	"github.com/usher/usher/internal/shop/booking"
	"github.com/usher/usher/internal/sqldb"
	"github.com/usher/usher/queue"
	"github.com/usher/usher/scheduler"
)

// Checkout runs the gated steps of a purchase.
type Checkout struct {
	Queue   *queue.Service
	Booking *booking.Service
	DB      *sqldb.DB
	Log     *slog.Logger
}

// Buyer is who asks.
type Buyer struct {
	// User may be empty when only listing seats.
	User string
	// TokenFor returns their queue token for a room, which is not known until the seats are looked up.
	TokenFor func(room string) string
}

// turn is the admitted ticket of a buyer. It is nil for one who passed in bypass mode.
type turn struct {
	room  string
	token uuid.UUID
}

// admissionID hashes the parsed token, so that no other spelling of it can buy again.
func (t *turn) admissionID() booking.AdmissionID {
	if t == nil {
		return nil
	}
	digest := sha256.Sum256(t.token[:])
	return digest[:]
}

func (c *Checkout) passGate(ctx context.Context, room string, buyer Buyer) (*turn, error) {
	token := buyer.TokenFor(room)
	admission, err := c.Queue.Check(ctx, room, token)
	if err != nil || admission.ExpiresAt.IsZero() {
		return nil, err
	}
	if admission.User != "" && buyer.User != "" && admission.User != buyer.User {
		return nil, problem.New(problem.WrongUser, "this ticket belongs to another user")
	}
	parsed, err := uuid.Parse(strings.TrimSpace(token))
	return &turn{room, parsed}, err
}

// Seats lists a show's seats to an admitted buyer.
func (c *Checkout) Seats(ctx context.Context, buyer Buyer, showID int64, section string) ([]booking.Seat, error) {
	sale, err := c.Booking.SaleOfShow(ctx, showID)
	if err != nil {
		return nil, err
	}
	if _, err := c.passGate(ctx, sale.Room, buyer); err != nil {
		return nil, err
	}
	return c.Booking.Seats(ctx, showID, section)
}

// Reserve holds seats. The turn is stretched first, so that the hold cannot outlive it.
func (c *Checkout) Reserve(ctx context.Context, buyer Buyer, seatIDs []int64) (booking.Reservation, error) {
	selection, err := c.Booking.Select(ctx, seatIDs)
	if err != nil {
		return booking.Reservation{}, err
	}
	admitted, err := c.passGate(ctx, selection.Room, buyer)
	if err != nil {
		return booking.Reservation{}, err
	}
	hold := booking.Hold{User: buyer.User, Admission: admitted.admissionID(), Selection: selection}
	if admitted != nil {
		hold.Until, err = c.Queue.Stretch(ctx, admitted.room, admitted.token.String(), selection.HoldTTL)
		if errors.Is(err, queue.ErrNotActive) {
			return booking.Reservation{}, gate.ErrNoTicket
		} else if err != nil {
			return booking.Reservation{}, err
		}
	}
	return c.Booking.Hold(ctx, hold)
}

// ReleaseHolds is the queue's OnEnd: a turn that ends early gives up its seats. If that fails they lapse by
// themselves, so a slow database is not allowed to hold up the queue.
func (c *Checkout) ReleaseHolds(ctx context.Context, room, token string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	ended := &turn{room, uuid.MustParse(token)}
	if err := c.Booking.ReleaseAdmission(ctx, ended.admissionID()); err != nil {
		c.Log.WarnContext(ctx, "holds of an ended turn are left to lapse", "room", room, "error", err)
	}
}

// CheckRoom catches a concert whose room is misspelt. While the queue cannot tell, concerts can still be edited.
func (c *Checkout) CheckRoom(ctx context.Context, room string) error {
	if _, err := c.Queue.Room(ctx, room); errors.Is(err, queue.ErrRoomNotFound) {
		return problem.New(problem.RoomNotFound, "%v; create the room before its concerts", err)
	}
	return nil
}

// Jobs are safe on any number of nodes.
func (c *Checkout) Jobs() []scheduler.Job {
	return []scheduler.Job{
		{Name: "hold release", Every: time.Second, Run: c.Booking.ReleaseLapsed},
		{Name: "checkout completion", Every: time.Second, Run: c.finishStragglers},
	}
}
