package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"

	"github.com/gin-gonic/gin"

	"github.com/usher/usher/internal/demo"
	"github.com/usher/usher/internal/node"
	"github.com/usher/usher/storage"
)

type demoCommand struct {
	Listen string `default:"127.0.0.1:8080" help:"Loopback address to listen on."`
}

func (c *demoCommand) Run(ctx context.Context) (err error) {
	listener, err := listenOnLoopback(ctx, c.Listen)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "usher-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()

	config := node.Config{
		Storage: storage.Config{DB: "sqlite:" + filepath.Join(dir, "usher.db")}, Booking: true,
		AdminKey: rand.Text(), UserSecret: randomKey(), Secret: randomKey(),
		Version: version(), Log: newLogger("text", slog.LevelWarn),
	}
	n, err := node.Open(ctx, config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, n.Close()) }()
	sale, err := demo.Stage(ctx, n)
	if err != nil {
		return err
	}
	n.Jobs = append(n.Jobs, sale.Job())

	guide := sale.Guide("http://"+listener.Addr().String(), config.AdminKey)
	n.Router.GET("/", func(c *gin.Context) { c.String(http.StatusOK, "%s", guide) })
	if _, err := fmt.Print(guide); err != nil {
		return err
	}
	return n.Run(ctx, listener, 0)
}

// listenOnLoopback takes a missing host to mean 127.0.0.1.
func listenOnLoopback(ctx context.Context, address string) (net.Listener, error) {
	if host, port, err := net.SplitHostPort(address); err == nil {
		if host == "" || host == "localhost" {
			address = net.JoinHostPort("127.0.0.1", port)
		} else if !net.ParseIP(host).IsLoopback() {
			return nil, fmt.Errorf("the demo hands out its keys, so it listens only on loopback, not on %s; use usher serve", host)
		}
	}
	return listen(ctx, address)
}
