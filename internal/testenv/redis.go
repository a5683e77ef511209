package testenv

import (
	"context"
	"errors"
	"os/exec"
	"strconv"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
)

// RedisServer is a private Redis.
type RedisServer struct {
	*Process
	URL    string
	Client *redis.Client

	dir, address string
	args         []string
}

// StartRedis runs a Redis that saves nothing unless args say so.
func StartRedis(dir string, args ...string) (*RedisServer, error) {
	server := &RedisServer{dir: dir}
	err := onFreeAddress(func(address, port string) error {
		server.address, server.URL = address, "redis://"+address
		server.args = append([]string{"--bind", "127.0.0.1", "--port", port, "--dir", dir, "--save", ""}, args...)
		return server.Restart()
	})
	if err != nil {
		return nil, err
	}
	server.Client = redis.NewClient(&redis.Options{Addr: server.address})
	return server, nil
}

// Restart starts a killed server again at its old address.
func (r *RedisServer) Restart() (err error) {
	r.Process, err = Start(r.dir, r.answers, "redis-server", r.args...)
	return err
}

// answers also checks that the server on the port is this one.
func (r *RedisServer) answers() error {
	if err := Listening(r.address); err != nil {
		return err
	}
	client := redis.NewClient(&redis.Options{Addr: r.address})
	defer func() { _ = client.Close() }()
	config, err := client.ConfigGet(context.Background(), "dir").Result()
	if err == nil && !sameFile(config["dir"], r.dir) {
		return errors.New("another Redis has the port")
	}
	return errors.Join(err, client.Ping(context.Background()).Err())
}

// Info returns a number from Redis's INFO, such as "Memory", "used_memory".
func (r *RedisServer) Info(ctx context.Context, section, field string) (float64, error) {
	info := r.Client.InfoMap(ctx, section)
	if err := info.Err(); err != nil {
		return 0, err
	}
	return strconv.ParseFloat(info.Item(section, field), 64)
}

// Stop ends the server.
func (r *RedisServer) Stop() {
	_ = r.Client.Close()
	r.Kill()
}

// Redis gives a test a Redis of its own.
func Redis(t testing.TB, args ...string) *RedisServer {
	t.Helper()
	if _, err := exec.LookPath("redis-server"); err != nil {
		Missing(t, "redis-server is not on the PATH")
	}
	server, err := StartRedis(t.TempDir(), args...)
	require.NoError(t, err)
	t.Cleanup(server.Stop)
	return server
}
