package cache

import (
	"context"
	"errors"
	"net/http"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/usher/usher/internal/problem"
)

const (
	// lockPatience is how long a miss waits for another node's load.
	lockPatience = 3 * time.Second
	// A client who asks for one new key after another gets no more of the database than this, for each cache.
	maxLookups, maxLoads = 256, 4
)

var (
	errOverloaded = problem.New(problem.Overloaded, "this node has too many pages waiting to load; try again shortly")
	errElsewhere  = errors.New("another node is loading")
)

// lookUp answers a caller for whom the process had nothing.
func (c *Cache[V]) lookUp(r request[V]) (answer[V], error) {
	defer c.lookingUp.Add(-1)
	if c.lookingUp.Add(1) > maxLookups {
		return answer[V]{}, errOverloaded
	}
	// A flight may have landed since the caller looked.
	if e := c.localCopy(r); e != nil {
		return answer[V]{e, fromProcess}, nil
	}
	if found, ok := c.sharedCopy(context.Background(), r, life.usable); ok {
		return found, nil
	}
	for {
		// The fill that this joins may be a refresh, which does not wait for the lock.
		if found, err := landed[V](<-c.fill(r, lockPatience)); !errors.Is(err, errElsewhere) {
			return found, err
		}
	}
}

// fill gets a fresh value, and loads it unless another node does. With no patience it is a refresh.
func (c *Cache[V]) fill(r request[V], patience time.Duration) <-chan singleflight.Result {
	return fly(&c.fills, r.flightID(), func() (answer[V], error) {
		ctx, cancel := context.WithTimeout(context.Background(), lease)
		defer cancel()
		if c.policy.Slots > 0 {
			release, taken := c.layers.lock(ctx, c.policy.Name+":"+r.flightID(), patience)
			defer release()
			if taken && patience == 0 {
				return answer[V]{}, errElsewhere
			}
		}
		if e := c.localCopy(r); e != nil && !e.dueAt(c.layers.now()) {
			return answer[V]{e, fromProcess}, nil
		}
		fresh := func(l life, version, now int64) bool { return l.usable(version, now) && l.freshAt(now) }
		if found, ok := c.sharedCopy(ctx, r, fresh); ok {
			return found, nil
		}
		e, err := c.load(ctx, r)
		if err != nil {
			c.counters.loadFailures.Inc()
			c.layers.warn("a cached value failed to load", c.policy.Name, err)
		}
		return answer[V]{e, fromLoader}, err
	})
}

func (c *Cache[V]) load(ctx context.Context, r request[V]) (*entry[V], error) {
	select {
	case c.loading <- struct{}{}:
		defer func() { <-c.loading }()
	case <-ctx.Done():
		return nil, errOverloaded
	}
	c.counters.loads.Inc()
	value, err := recovering(func() (V, error) { return r.load(ctx) })
	if err != nil && problem.CodeOf(err).Status() < http.StatusInternalServerError {
		// It stays in the process, so that made-up keys displace nothing in the shared layers.
		ttl := min(refusalTTL, c.policy.Hard)
		e := &entry[V]{refusal: err, life: newLife(r.version, c.layers.now(), ttl, ttl)}
		c.keepLocal(r.key, e)
		return e, nil
	} else if err != nil {
		return nil, err
	}
	e, err := c.newEntry(value, r.version)
	if err == nil {
		c.keep(ctx, r.key, e)
	}
	return e, err
}

func (c *Cache[V]) keep(ctx context.Context, key string, e *entry[V]) {
	c.keepLocal(key, e)
	c.share(ctx, key, e)
}

// keepLocal spares a reload by not replacing a newer entry.
func (c *Cache[V]) keepLocal(key string, e *entry[V]) {
	e.keptAt = c.layers.now()
	if current, ok := c.local.GetIfPresent(key); !ok || current.Version <= e.Version {
		c.local.Set(key, e)
	}
}
