package queue_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/usher/usher/gate"
	"github.com/usher/usher/queue"
	"github.com/usher/usher/storage"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func Example() {
	ctx, dir := context.Background(), must(os.MkdirTemp("", "example"))
	stores := must(storage.Open(ctx, storage.Config{DB: "sqlite:" + filepath.Join(dir, "queue.db")}))
	defer func() { _, _ = stores.Close(), os.RemoveAll(dir) }()

	line := queue.New(stores.Queue(), queue.Options{})
	must(line.EditRoom(ctx, "sale", func(room *queue.Room) error {
		room.Settings.MaxActive = new(1)
		return nil
	}))
	first, _, _ := line.Join(ctx, "sale", queue.Visitor{})
	second, _, _ := line.Join(ctx, "sale", queue.Visitor{})
	fmt.Println(first.State, second.State, second.Position)

	_, err := line.Check(ctx, "sale", second.Token)
	fmt.Println(errors.Is(err, gate.ErrNotAdmitted))

	must(line.Complete(ctx, "sale", first.Token))
	fmt.Println(must(line.Poll(ctx, "sale", second.Token)).State)
	// Output:
	// active waiting 1
	// true
	// active
}
