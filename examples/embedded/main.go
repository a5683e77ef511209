// Command embedded is a gin shop with the whole queue inside it, and no Usher server.
//
//	go run ./examples/embedded &
//	curl -c jar -X POST localhost:3000/v1/rooms/sale/tickets
//	curl -b jar -X POST localhost:3000/checkout
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/usher/usher/api"
	"github.com/usher/usher/gate"
	"github.com/usher/usher/gate/gingate"
	"github.com/usher/usher/queue"
	"github.com/usher/usher/scheduler"
	"github.com/usher/usher/storage"
)

const room = "sale"

func main() {
	listen := flag.String("listen", "127.0.0.1:3000", "address to listen on")
	db := flag.String("db", "sqlite:queue.db", "where the queue lives")
	flag.Parse()
	log.Fatal(run(context.Background(), *listen, *db))
}

func run(ctx context.Context, listen, db string) (err error) {
	stores, err := storage.Open(ctx, storage.Config{DB: db}) // or Redis: "redis://…"
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stores.Close()) }()

	line := queue.New(stores.Queue(), queue.Options{})
	_, err = line.EditRoom(ctx, room, func(room *queue.Room) error {
		room.Settings.RatePerMinute, room.Settings.MaxActive = 120, new(50)
		return nil
	})
	if err != nil {
		return err
	}
	go scheduler.Run(ctx, nil, line.Jobs()...)

	router := gin.New()
	if err := api.MountVisitor(router, line, api.VisitorOptions{}); err != nil {
		return err
	}
	router.POST("/checkout", gingate.Require(line, room), checkout(line))
	server := &http.Server{Addr: listen, Handler: router, ReadHeaderTimeout: 5 * time.Second}
	return server.ListenAndServe()
}

func checkout(line *queue.Service) gin.HandlerFunc {
	return func(c *gin.Context) {
		// Take the order here. Then hand the slot to the next in line.
		if _, err := line.Complete(c.Request.Context(), room, gate.Token(c.Request, room)); err != nil {
			log.Printf("the turn is left to expire: %v", err)
		}
		c.String(http.StatusOK, "Thank you for your order.\n")
	}
}
