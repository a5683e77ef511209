// Package node assembles one Usher server from its parts, for `usher serve`, the demo and tests.
package node

import (
	"context"
	"errors"
	"log/slog"
	"net/netip"
	"sync/atomic"

	"github.com/gin-gonic/gin"

	"github.com/usher/usher/internal/auth"
	"github.com/usher/usher/internal/shop"
	"github.com/usher/usher/internal/shop/booking"
	"github.com/usher/usher/internal/shop/catalog"
	"github.com/usher/usher/internal/shop/checkout"
	"github.com/usher/usher/queue"
	"github.com/usher/usher/scheduler"
	"github.com/usher/usher/storage"
)

// Config is what a node needs. Nodes with the same stores and keys work as one.
type Config struct {
	Storage storage.Config
	// Booking is on only if every node shares the database.
	Booking                      bool
	AdminKey, UserSecret, Secret string
	TrustedProxies               []netip.Prefix
	Version                      string
	Log                          *slog.Logger
}

// Node is a server with its stores open.
type Node struct {
	Queue  *queue.Service
	Shop   *shop.Routes
	Router *gin.Engine
	Jobs   []scheduler.Job
	Stores *storage.Storage

	config   Config
	draining atomic.Bool
}

// Open connects to the stores. It starts nothing.
func Open(ctx context.Context, config Config) (*Node, error) {
	adminKey, err := auth.NewAdminKey(config.AdminKey)
	if err != nil {
		return nil, err
	}
	config.Storage.Logger = config.Log
	stores, err := storage.Open(ctx, config.Storage)
	if err != nil {
		return nil, err
	}
	n := &Node{Stores: stores, config: config, Shop: &shop.Routes{Users: auth.NewUsers(config.UserSecret), AdminKey: adminKey}}
	n.assemble()
	if err := n.route(); err != nil {
		return nil, errors.Join(err, n.Close())
	}
	return n, nil
}

func (n *Node) assemble() {
	options := queue.Options{Secret: []byte(n.config.Secret)}
	if db := n.Stores.SQL(); n.config.Booking {
		n.Shop.Booking = booking.New(db)
		n.Shop.Checkout = &checkout.Checkout{Booking: n.Shop.Booking, DB: db, Log: n.config.Log}
		n.Shop.Catalog = catalog.New(db, n.Shop.Checkout.CheckRoom)
		options.OnEnd = n.Shop.Checkout.ReleaseHolds
	}
	n.Queue = queue.New(n.Stores.Queue(), options)
	n.Jobs = n.Queue.Jobs()
	if n.config.Booking {
		n.Shop.Checkout.Queue = n.Queue
		n.Jobs = append(n.Jobs, n.Shop.Checkout.Jobs()...)
	}
}

// Close closes the stores.
func (n *Node) Close() error { return n.Stores.Close() }
