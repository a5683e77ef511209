package storage_test

import (
	"context"
	"log"

	"github.com/usher/usher/queue"
	"github.com/usher/usher/scheduler"
	"github.com/usher/usher/storage"
)

func ExampleOpen() {
	ctx := context.Background()
	stores, err := storage.Open(ctx, storage.Config{Redis: "redis://127.0.0.1:6379"})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = stores.Close() }()
	scheduler.Run(ctx, nil, queue.New(stores.Queue(), queue.Options{}).Jobs()...)
}
