// Package journal keeps each room's history and the audit log, in SQL.
package journal

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/usher/usher/internal/sitewatch"
	"github.com/usher/usher/internal/sqldb"
	"github.com/usher/usher/queue"
	"github.com/usher/usher/scheduler"
)

// Journal is safe on any number of nodes that share its database.
type Journal struct {
	DB    *sqldb.DB
	Queue *queue.Service
	Watch *sitewatch.Watch
	Log   *slog.Logger

	mu sync.Mutex
	// unsaved events wait for the next Flush.
	unsaved []eventRow
}

// Jobs must run on every node.
func (j *Journal) Jobs() []scheduler.Job {
	return []scheduler.Job{
		{Name: "history", Every: tiers[0].step, Run: j.sample},
		{Name: "audit log", Every: time.Second, Run: j.Flush},
		{Name: "journal pruning", Every: time.Minute, Run: func(ctx context.Context) error {
			return errors.Join(j.pruneSamples(ctx), j.pruneEvents(ctx, mostEvents))
		}},
	}
}
