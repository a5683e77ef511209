package catalog

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"gorm.io/gorm"
)

const (
	// flushEvery is how much of a node's counting a crash can lose.
	flushEvery = 2 * time.Second
	flushBatch = 200
)

// viewCounts are the views that this node has not written yet, by concert.
type viewCounts struct {
	mu     sync.Mutex
	counts map[int64]int64
}

func (v *viewCounts) add(id, views int64) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.counts == nil {
		v.counts = map[int64]int64{}
	}
	v.counts[id] += views
}

func (v *viewCounts) take() map[int64]int64 {
	v.mu.Lock()
	defer v.mu.Unlock()
	taken := v.counts
	v.counts = nil
	return taken
}

// FlushViews adds this node's counts to the database. What it cannot write is kept for the next time.
func (c *Catalog) FlushViews(ctx context.Context) (err error) {
	counts := c.views.take()
	// In order of id, so that nodes do not deadlock.
	for ids := range slices.Chunk(slices.Sorted(maps.Keys(counts)), flushBatch) {
		if err == nil {
			// A commit that is cut off might count, and then be repeated.
			err = c.db.Write(context.WithoutCancel(ctx), func(tx *gorm.DB) (err error) {
				for i := 0; i < len(ids) && err == nil; i++ {
					err = tx.Exec("UPDATE usher_concerts SET views = views + ? WHERE id = ?", counts[ids[i]], ids[i]).Error
				}
				return err
			})
		}
		if err != nil {
			for _, id := range ids {
				c.views.add(id, counts[id])
			}
		}
	}
	return err
}
