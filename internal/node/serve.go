package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/usher/usher/scheduler"
)

// drainTimeout outlasts the longest transaction.
const drainTimeout = 20 * time.Second

// Run serves and runs the jobs until ctx ends. Then it fails readiness, serves on for the delay so that load
// balancers notice, lets requests finish, and stops the jobs.
func (n *Node) Run(ctx context.Context, listener net.Listener, shutdownDelay time.Duration) error {
	server := &http.Server{
		Handler:           n.Router,
		ReadHeaderTimeout: 5 * time.Second,
		ReadTimeout:       30 * time.Second,
		// Clearing a very long line on the SQL engine is the slowest reply.
		WriteTimeout:   5 * time.Minute,
		IdleTimeout:    2 * time.Minute,
		MaxHeaderBytes: 64 << 10,
		ErrorLog:       slog.NewLogLogger(n.config.Log.Handler(), slog.LevelWarn),
	}
	jobsCtx, stopJobs := context.WithCancel(context.WithoutCancel(ctx))
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		scheduler.Run(jobsCtx, n.config.Log, n.Jobs...)
		return nil
	})
	group.Go(func() error {
		if n.config.Booking {
			n.Shop.Catalog.Warm(ctx)
		}
		return nil
	})
	group.Go(func() error {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	group.Go(func() error {
		defer stopJobs()
		<-ctx.Done()
		n.draining.Store(true)
		n.config.Log.Info("shutting down")
		time.Sleep(shutdownDelay)
		return drain(context.WithoutCancel(ctx), server)
	})
	return group.Wait()
}

func drain(ctx context.Context, server *http.Server) error {
	ctx, cancel := context.WithTimeout(ctx, drainTimeout)
	defer cancel()
	if err := server.Shutdown(ctx); err != nil {
		return errors.Join(fmt.Errorf("requests were still running after %v: %w", drainTimeout, err), server.Close())
	}
	return nil
}
