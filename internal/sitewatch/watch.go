package sitewatch

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/usher/usher/internal/store"
	"github.com/usher/usher/queue"
	"github.com/usher/usher/scheduler"
)

// enoughTraffic is how many real requests in a Window make probes beside the point.
const enoughTraffic = 10

// Watch holds a node's meters, and what all nodes have reported.
type Watch struct {
	node      string
	line      *queue.Service
	engine    store.Store
	durations *prometheus.HistogramVec
	failures  *prometheus.CounterVec
	probes    prober

	mu     sync.RWMutex
	meters map[source]*Meter
	// booked has the rooms whose site is Usher's own booking.
	booked map[string]bool
	loads  map[string]Load
}

type source struct{ room, kind string }

// Booking has one meter for all its rooms: they share a database, and when that hangs a request's room is not known.
var booking = source{kind: "booking"}

// New registers the watch's metrics. Its Jobs must run.
func New(line *queue.Service, engine store.Store, registry prometheus.Registerer) *Watch {
	labels := []string{"room", "source"}
	return &Watch{
		node: uuid.NewString(), line: line, engine: engine, meters: map[source]*Meter{}, booked: map[string]bool{},
		durations: promauto.With(registry).NewHistogramVec(prometheus.HistogramOpts{
			Name: "usher_site_request_duration_seconds", Help: "Time until the protected site began to answer.",
		}, labels),
		failures: promauto.With(registry).NewCounterVec(prometheus.CounterOpts{
			Name: "usher_site_failures_total", Help: "Requests that the protected site refused, dropped or answered with 5xx.",
		}, labels),
	}
}

// Proxied is the meter for what a room lets through the reverse proxy.
func (w *Watch) Proxied(room string) *Meter { return w.meter(source{room, "proxy"}) }

// Booking is the meter for the gated booking routes.
func (w *Watch) Booking() *Meter { return w.meter(booking) }

// NoteBooking makes Booking count for the room.
func (w *Watch) NoteBooking(room string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.booked[room] = true
}

func (w *Watch) meter(of source) *Meter {
	w.mu.RLock()
	m := w.meters[of]
	w.mu.RUnlock()
	if m != nil {
		return m
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.meters[of] == nil {
		w.meters[of] = &Meter{
			durations: w.durations.WithLabelValues(of.room, of.kind), failures: w.failures.WithLabelValues(of.room, of.kind),
			inFlight: map[*Call]struct{}{},
		}
	}
	return w.meters[of]
}

// Load is over all nodes, as of the latest exchange.
func (w *Watch) Load(room string) Load {
	w.mu.RLock()
	defer w.mu.RUnlock()
	return w.loads[room]
}

// Jobs must run on every node.
func (w *Watch) Jobs() []scheduler.Job {
	return []scheduler.Job{
		{Name: "site reports", Every: time.Second, Run: w.exchange},
		{Name: "site probes", Every: time.Second, Run: w.probe},
	}
}

// report is what one node tells the others.
type report struct {
	Traffic Load `json:"traffic"`
	Probes  Load `json:"probes"`
}

func (w *Watch) exchange(ctx context.Context) error {
	loads := map[string]Load{}
	rooms, err := w.line.Glances(ctx)
	for _, room := range rooms {
		var roomErr error
		if loads[room.Name], roomErr = w.exchangeFor(ctx, &room); !errors.Is(roomErr, queue.ErrRoomNotFound) {
			err = errors.Join(err, roomErr)
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.loads = loads
	for m := range maps.Values(w.meters) {
		m.nextSecond()
	}
	maps.DeleteFunc(w.booked, func(name string, _ bool) bool {
		return err == nil && !slices.ContainsFunc(rooms, func(room queue.Room) bool { return room.Name == name })
	})
	return err
}

func (w *Watch) exchangeFor(ctx context.Context, room *queue.Room) (Load, error) {
	var sent []byte
	own := w.ownReport(room)
	if own.Traffic.Requests()+own.Probes.Requests() > 0 {
		sent, _ = json.Marshal(own) // Numbers always encode.
	}
	others, err := w.engine.ExchangeReports(ctx, room.Name, w.node, sent)
	if err != nil {
		return Load{}, err
	}
	for _, encoded := range others {
		var other report
		if err := json.Unmarshal(encoded, &other); err != nil {
			return Load{}, err
		}
		own.Traffic.Add(other.Traffic)
		own.Probes.Add(other.Probes)
	}
	if own.Traffic.Requests() < enoughTraffic {
		own.Traffic.Add(own.Probes)
	}
	return own.Traffic, nil
}

func (w *Watch) ownReport(room *queue.Room) report {
	overdue := time.Second
	if pilot := room.Settings.Autopilot; pilot != nil {
		overdue = time.Duration(pilot.TargetLatency)
	}
	w.mu.RLock()
	defer w.mu.RUnlock()
	own := report{w.meters[source{room.Name, "proxy"}].load(overdue), w.meters[source{room.Name, "probe"}].load(overdue)}
	if w.booked[room.Name] {
		own.Traffic.Add(w.meters[booking].load(overdue))
	}
	return own
}
