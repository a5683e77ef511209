package checkout

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/usher/usher/queue"
)

const (
	// A count that takes longer than quickCount is followed by a rest of restFactor times as long, so that a room
	// with a great many seats cannot keep the database busy.
	quickCount, restFactor = 100 * time.Millisecond, 10
	// idleEvery is how many rounds apart a room with nobody in it is counted.
	idleEvery = 10
	// lastSeats are counted at each hold, so that admission stops with the last of them and not a second later.
	lastSeats = 100
)

// stocktaking is what this node remembers of its counts.
type stocktaking struct {
	mu    sync.Mutex
	rooms map[string]*roomCount
	round int
}

type roomCount struct {
	// counting keeps an older count from being stored after a newer one.
	counting  sync.Mutex
	hadSeats  bool
	restUntil time.Time
}

func (s *stocktaking) of(room string) *roomCount {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.rooms == nil {
		s.rooms = map[string]*roomCount{}
	}
	if s.rooms[room] == nil {
		s.rooms[room] = &roomCount{}
	}
	return s.rooms[room]
}

// nextRound forgets rooms that have gone, and reports whether idle ones are due.
func (s *stocktaking) nextRound(rooms []queue.Room) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.rooms, func(name string, _ *roomCount) bool {
		return !slices.ContainsFunc(rooms, func(room queue.Room) bool { return room.Name == name })
	})
	s.round++
	return s.round%idleEvery == 1
}

func (c *Checkout) takeStock(ctx context.Context) error {
	rooms, err := c.Queue.Rooms(ctx)
	// One shard of a Cluster may be down, and a sold-out room on another waits for its lapsed holds to be counted.
	if len(rooms) == 0 && err != nil {
		return err
	}
	idleToo := c.stocktaking.nextRound(rooms)
	for _, room := range rooms {
		soldOut := room.Stats.Stock != nil && *room.Stats.Stock == 0
		if idleToo || soldOut || room.Stats.Waiting+room.Stats.Active > 0 {
			err = errors.Join(err, c.recount(ctx, room.Name))
		}
	}
	return err
}

// Restock brings a room's stock up to date at once. If that fails, the job will do it.
func (c *Checkout) Restock(ctx context.Context, room string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if err := c.recount(ctx, room); err != nil {
		c.Log.DebugContext(ctx, "the stock is left to the next count", "room", room, "error", err)
	}
}

func (c *Checkout) restockIfScarce(ctx context.Context, name string) {
	if room, err := c.Queue.Glance(ctx, name); err == nil && room.Stats.Stock != nil && *room.Stats.Stock <= lastSeats {
		c.Restock(ctx, name)
	}
}

// recount leaves alone the stock of a room that has never had seats, which is some other shop's to set.
func (c *Checkout) recount(ctx context.Context, room string) error {
	state := c.stocktaking.of(room)
	state.counting.Lock()
	defer state.counting.Unlock()
	started := c.DB.RoughNow()
	if started.Before(state.restUntil) {
		return nil
	}
	seats, err := c.Booking.CountSeats(ctx, room)
	if took := c.DB.RoughNow().Sub(started); took > quickCount && err == nil {
		state.restUntil = started.Add(restFactor * took)
	}
	if err != nil || (seats.Total == 0 && !state.hadSeats) {
		return err
	}
	var stock *queue.Stock
	if seats.Total > 0 {
		stock = &queue.Stock{Left: seats.Free, Held: seats.Held}
	}
	if err := c.Queue.SetStock(ctx, room, stock); err != nil && !errors.Is(err, queue.ErrRoomNotFound) {
		return err
	}
	state.hadSeats = seats.Total > 0
	return nil
}
