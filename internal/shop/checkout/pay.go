package checkout

import (
	"context"
	"errors"
	"time"

	"gorm.io/gorm"

	"github.com/usher/usher/internal/shop/booking"
	"github.com/usher/usher/queue"
)

// stragglerAge is how long the node that took a payment gets to complete its ticket, before any node may.
const stragglerAge = 2 * time.Second

// pendingCompletion commits with a payment, and is deleted once the queue has heard of it.
type pendingCompletion struct {
	PaymentID int64 `gorm:"primaryKey;autoIncrement:false"`
	Room      string
	Token     string
	CreatedAt int64 `gorm:"autoCreateTime:false"`
}

func (pendingCompletion) TableName() string { return "usher_pending_completions" }

// Pay buys a reservation and completes the buyer's ticket. The SQL commit alone decides the answer.
func (c *Checkout) Pay(ctx context.Context, buyer Buyer, key string, reservationID int64) (*booking.Payment, error) {
	order := booking.Order{User: buyer.User, IdempotencyKey: key, ReservationID: reservationID}
	if payment, err := c.Booking.Replay(ctx, order); payment != nil || err != nil {
		return payment, err
	}
	sale, err := c.Booking.SaleOfReservation(ctx, reservationID)
	if err != nil {
		return nil, err
	}
	admitted, refusal := c.passGate(ctx, sale.Room, buyer)
	if refusal != nil {
		// A twin of this request may have paid, and so ended the ticket, since the first look.
		if payment, err := c.Booking.Replay(ctx, order); payment != nil || err != nil {
			return payment, err
		}
		return nil, refusal
	}

	// From here a buyer who hangs up must not leave the work half done.
	ctx = context.WithoutCancel(ctx)
	var sold booking.Receipt
	payment, err := c.Booking.Pay(ctx, order, admissionID(admitted), func(tx *gorm.DB, receipt booking.Receipt) error {
		sold = receipt
		if admitted == nil {
			return nil
		}
		return tx.Create(&pendingCompletion{receipt.PaymentID, admitted.Room, admitted.Token, receipt.At}).Error
	})
	if err != nil {
		return nil, err
	}
	if admitted != nil {
		if err := c.finish(ctx, pendingCompletion{PaymentID: payment.ID, Room: admitted.Room, Token: admitted.Token}); err != nil {
			c.Log.WarnContext(ctx, "a paid ticket is not completed yet; a job will try again", "payment", payment.ID, "error", err)
		}
	}
	if sold.PaymentID == payment.ID {
		c.Catalog.CountSale(ctx, sold.ConcertID, sold.Seats, time.UnixMilli(sold.At))
	}
	return payment, nil
}

func (c *Checkout) finish(ctx context.Context, pending pendingCompletion) error {
	_, err := c.Queue.Complete(ctx, pending.Room, pending.Token)
	overAnyway := errors.Is(err, queue.ErrNotActive) || errors.Is(err, queue.ErrTicketNotFound) || errors.Is(err, queue.ErrRoomNotFound)
	if err != nil && !overAnyway {
		return err
	}
	return c.DB.Write(ctx, func(tx *gorm.DB) error { return tx.Delete(&pending).Error })
}

func (c *Checkout) finishStragglers(ctx context.Context) error {
	var stragglers []pendingCompletion
	err := c.DB.Read(ctx, func(tx *gorm.DB) error {
		now, err := c.DB.Now(tx)
		if err != nil {
			return err
		}
		return tx.Where("created_at <= ?", now-stragglerAge.Milliseconds()).Order("payment_id").Limit(500).Find(&stragglers).Error
	})
	for i := 0; i < len(stragglers) && err == nil; i++ {
		err = c.finish(ctx, stragglers[i])
	}
	return err
}
