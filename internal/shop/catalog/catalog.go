package catalog

import (
	"context"
	"strconv"
	"time"

	"github.com/usher/usher/internal/cache"
	"github.com/usher/usher/internal/shop/sales"
	"github.com/usher/usher/internal/sqldb"
	"github.com/usher/usher/scheduler"
)

// Catalog reads concerts through the cache, and edits them.
type Catalog struct {
	db        *sqldb.DB
	layers    *cache.Layers
	checkRoom func(ctx context.Context, room string) error
	ranking   *sales.Ranking
	views     viewCounts

	details  *cache.Cache[Concert]
	lists    *cache.Cache[Page]
	featured *cache.Cache[Featured]
	popular  *cache.Cache[Chart]
}

// AnyEdit is the scope of a cached value that a change to any concert may outdate.
func AnyEdit(string) string { return "concerts" }

func editOf(key string) string { return "concert " + key }

func idKey(id int64) string { return strconv.FormatInt(id, 10) }

// New returns a catalog that asks checkRoom before it ties a concert to a room.
func New(db *sqldb.DB, layers *cache.Layers, checkRoom func(ctx context.Context, room string) error) *Catalog {
	return &Catalog{
		db: db, layers: layers, checkRoom: checkRoom, ranking: sales.NewRanking(db, layers.Redis, layers.Database),
		featured: cache.New[Featured](layers, cache.Policy{Name: "featured", Soft: 55 * time.Minute, Hard: time.Hour, Slots: 1, Scope: AnyEdit}),
		details:  cache.New[Concert](layers, cache.Policy{Name: "concert", Soft: 9 * time.Minute, Hard: 10 * time.Minute, Slots: 4096, Scope: editOf}),
		lists:    cache.New[Page](layers, cache.Policy{Name: "list", Soft: 9 * time.Minute, Hard: 10 * time.Minute, Slots: 256, Scope: AnyEdit}),
		popular:  cache.New[Chart](layers, cache.Policy{Name: "popular", Soft: 5 * time.Second, Hard: 15 * time.Second, Slots: 256, Scope: AnyEdit}),
	}
}

// Jobs must run on every node.
func (c *Catalog) Jobs() []scheduler.Job {
	return []scheduler.Job{{Name: "view counts", Every: flushEvery, Run: c.FlushViews}}
}

// Warm fetches the pages that a crowd asks for first. The cache logs a failure, and the first visitor tries again.
func (c *Catalog) Warm(ctx context.Context) {
	_, _ = c.Featured(ctx)
	_, _ = c.List(ctx, 0, DefaultPageSize)
	_, _ = c.Popular(ctx, "", "", DefaultChartSize)
}
