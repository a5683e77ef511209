package storage_test

import (
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/usher/usher/internal/store"
	"github.com/usher/usher/internal/testenv"
	"github.com/usher/usher/storage"
)

func BenchmarkRedisMemoryPerWaiter(b *testing.B) {
	const waiters = 1_000_000
	ctx, redis := b.Context(), testenv.Redis(b)
	stores, err := storage.Open(ctx, storage.Config{Redis: redis.URL})
	require.NoError(b, err)
	room := openRoom
	room.Rules.RatePerMinute, room.Rules.MaxWaiting = 0, waiters
	require.NoError(b, stores.Queue().PutRoom(ctx, "room", room))
	before, err := redis.Info(ctx, "Memory", "used_memory")
	require.NoError(b, err)
	joins := make([]store.Join, store.PassSize)
	for range waiters / len(joins) {
		for i := range joins {
			joins[i] = store.Join{Token: uuid.New(), Version: room.Version}
		}
		_, err := stores.Queue().Join(ctx, "room", joins)
		require.NoError(b, err)
	}
	after, err := redis.Info(ctx, "Memory", "used_memory")
	require.NoError(b, err)
	b.ReportMetric((after-before)/waiters, "bytes/waiter")
	require.NoError(b, stores.Close())
}
