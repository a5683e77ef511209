package sqlqueue

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"gorm.io/gorm"

	"github.com/usher/usher/internal/store"
)

// purgeSize bounds the rows that one transaction deletes, so that a long line never holds the room's lock for long.
const purgeSize = 2000

// RoomNames implements store.Store.
func (e *Engine) RoomNames(ctx context.Context) (names []string, err error) {
	err = e.db.Read(ctx, func(tx *gorm.DB) error {
		return tx.Model(&roomRow{}).Order("name").Pluck("name", &names).Error
	})
	return names, err
}

// Room implements store.Store.
func (e *Engine) Room(ctx context.Context, name string) (room store.Room, err error) {
	err = e.db.Read(ctx, func(tx *gorm.DB) error {
		row, now, err := e.readRoom(tx, tx, name)
		if err != nil {
			return err
		}
		room = store.Room{
			Version: row.Version, Settings: row.Settings, Now: time.UnixMilli(now), Credit: row.creditAt(now),
			Waiting: row.State.Waiting, Parked: row.State.Parked, Active: row.State.Active, Totals: row.State.Totals,
			Seed: row.Seed, Stock: store.Stock{Left: row.State.Stock, Notes: row.StockNotes}, Invites: row.State.Invites,
			Steering: store.Steering{Rate: row.State.SteeringRate, Reason: row.State.SteeringReason, Notes: []byte(row.State.SteeringNotes)},
		}
		return nil
	})
	return room, err
}

// PutRoom implements store.Store.
func (e *Engine) PutRoom(ctx context.Context, name string, change store.RoomChange) error {
	if change.Replaces == "" {
		if err := e.createRoom(ctx, name, change); !errors.Is(err, gorm.ErrDuplicatedKey) {
			return err
		}
	}
	err := e.inRoom(ctx, name, func(s *session) error {
		if s.room.Version == change.Version {
			return nil
		} else if s.room.Version != change.Replaces {
			return store.ErrVersionMismatch
		}
		if opensAt := change.Rules.OpensAt; opensAt != 0 && opensAt != s.rules.OpensAt && !s.scheduled() {
			if err := s.newDraw(change.Seed); err != nil {
				return err
			}
		}
		// Time so far has earned the old rate.
		s.state.Credit, s.state.CreditAt = min(s.room.creditAt(s.now), change.Rules.CreditCap), s.now
		s.room.Version, s.room.Rules = change.Version, rulesOf(change.Rules)
		s.state.steer(change.Steering)
		return s.tx.Model(s.room).Update("settings", change.Settings).Error
	})
	if errors.Is(err, store.ErrRoomNotFound) {
		return store.ErrVersionMismatch
	}
	return err
}

func (e *Engine) createRoom(ctx context.Context, name string, change store.RoomChange) error {
	return e.db.Write(ctx, func(tx *gorm.DB) error {
		now, err := e.db.Now(tx)
		if err != nil {
			return err
		}
		row := &roomRow{
			Name: name, Version: change.Version, Settings: change.Settings, Rules: rulesOf(change.Rules),
			State: roomState{Credit: change.Rules.CreditCap, CreditAt: now, TickAt: now, Stock: store.NoStock},
		}
		row.State.steer(change.Steering)
		if change.Rules.OpensAt != 0 {
			row.Seed = change.Seed
		}
		return tx.Create(row).Error
	})
}

// PutStock implements store.Store.
func (e *Engine) PutStock(ctx context.Context, room string, stock store.Stock) error {
	return e.inRoom(ctx, room, func(s *session) error {
		s.state.Stock = stock.Left
		return s.tx.Model(s.room).Update("stock_notes", stock.Notes).Error
	})
}

// ClearRoom implements store.Store.
func (e *Engine) ClearRoom(ctx context.Context, name, id string) error {
	return e.untilDone(ctx, name, func(s *session) (bool, error) {
		if s.state.ClearedBy != id {
			s.state.ClearedBy, s.state.ClearedThrough = id, s.state.Totals.Joined
		}
		return s.purge(s.state.ClearedThrough, store.Waiting, store.Parked)
	})
}

// DeleteRoom implements store.Store.
func (e *Engine) DeleteRoom(ctx context.Context, name string) error {
	err := e.untilDone(ctx, name, func(s *session) (bool, error) {
		done, err := s.purge(math.MaxInt64, store.Ended, store.Waiting, store.Parked, store.Offered, store.Claimed)
		if err != nil || !done {
			return false, err
		}
		buyers, buyersErr := deleteSome[buyerRow](s, "user_id", purgeSize, s.ofRoom())
		invites, invitesErr := deleteSome[inviteRow](s, "code", purgeSize, s.ofRoom())
		allowances, allowancesErr := deleteSome[allowanceRow](s, "name", purgeSize, s.ofRoom())
		if err := cmp.Or(buyersErr, invitesErr, allowancesErr); err != nil || max(buyers, invites, allowances) == purgeSize {
			return false, err
		}
		return true, s.tx.Delete(s.room).Error
	})
	if errors.Is(err, store.ErrRoomNotFound) {
		return nil
	}
	return err
}

func (e *Engine) untilDone(ctx context.Context, name string, step func(*session) (bool, error)) (err error) {
	for done := false; !done && err == nil; {
		err = e.inRoom(ctx, name, func(s *session) (err error) {
			done, err = step(s)
			return err
		})
	}
	return err
}

// purge deletes some tickets, and reports whether that was all. It works from the back of the line, so that whoever
// is admitted meanwhile is admitted in order.
func (s *session) purge(throughArrival int64, states ...store.State) (bool, error) {
	budget := purgeSize
	for _, state := range states {
		tickets, err := s.fetch(s.ticketsBy("usher_tickets_line").Where("state = ? AND arrival <= ?", state, throughArrival).
			Order("score DESC").Limit(budget))
		if err != nil {
			return false, err
		}
		for _, t := range tickets {
			s.tally(state, -1)
			s.forget(t)
		}
		if budget -= len(tickets); budget == 0 {
			return false, nil
		}
	}
	return true, nil
}

// deleteSome deletes up to so many of the room's rows that the query finds, by their key column, and counts them.
func deleteSome[Row any](s *session, key string, most int, query *gorm.DB) (int, error) {
	var keys []string
	if err := query.Model(new(Row)).Limit(most).Pluck(key, &keys).Error; err != nil || len(keys) == 0 {
		return 0, err
	}
	return len(keys), s.ofRoom().Where(key+" IN ?", keys).Delete(new(Row)).Error
}

func (s *session) newDraw(seed []byte) error {
	// An unclaimed turn would lapse into the new line with its old number.
	var unclaimed int64
	if err := s.tx.Model(&ticketRow{}).Where("room_id = ? AND state = ?", s.room.ID, store.Offered).Count(&unclaimed).Error; err != nil {
		return err
	} else if s.state.Waiting+s.state.Parked+unclaimed > 0 {
		return store.ErrLineNotEmpty
	}
	return s.tx.Model(s.room).Update("seed", seed).Error
}
