package door

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/usher/usher/queue"
	"github.com/usher/usher/scheduler"
)

// pingTimeout is long, so that a store which is only slow does not count as down.
const pingTimeout = 2 * time.Second

// outage is whether the store is down. While it is, visitors are judged at once instead of each sitting out a timeout.
type outage struct {
	down  atomic.Bool
	pings singleflight.Group
}

// KnockOnSite is Knock for a protected site, which must outlast the store: while that is down, those whom this node
// has seen with a turn carry on to its end. A node that sheds load, or a missing room, is no outage.
func (d *Door) KnockOnSite(ctx context.Context, v Visitor) Answer {
	answer := Answer{Refusal: queue.ErrUnavailable}
	if !d.outage.down.Load() {
		if answer = d.Knock(ctx, v); !errors.Is(answer.Refusal, queue.ErrUnavailable) {
			return answer
		}
		if d.OpenInOutage {
			d.probe()
		} else {
			// The answer does not depend on it, and a hung store has cost this visitor a timeout already.
			go d.probe()
		}
	}
	if ticket := d.inside.recall(v, d.Now()); ticket != nil {
		return Answer{Ticket: ticket}
	} else if d.OpenInOutage && d.outage.down.Load() {
		return Answer{}
	}
	return answer
}

// probe asks the store apart from the visitors' calls, which a flood can make fail on a store that is well.
func (d *Door) probe() {
	_, _, _ = d.outage.pings.Do("", func() (any, error) {
		ctx, cancel := context.WithTimeout(context.Background(), pingTimeout)
		defer cancel()
		err := d.line.Ping(ctx)
		switch wasDown := d.outage.down.Swap(err != nil); {
		case err != nil && !wasDown:
			d.Log.Error("the store is down; visitors who were inside carry on", "others_pass_too", d.OpenInOutage, "error", err)
		case err == nil && wasDown:
			d.Log.Info("the store is back; the gate is exact again")
		}
		return nil, nil
	})
}

// Jobs notice the end of an outage, and drop turns that are over.
func (d *Door) Jobs() []scheduler.Job {
	return []scheduler.Job{
		{Name: "outage watch", Every: time.Second, Run: func(context.Context) error {
			if d.outage.down.Load() {
				d.probe()
			}
			return nil
		}},
		{Name: "door pruning", Every: 30 * time.Second, Run: func(context.Context) error {
			d.inside.prune(d.Now())
			return nil
		}},
	}
}
