// Package redisconn connects to Redis with timeouts that suit a request path.
package redisconn

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// ioTimeout replaces defaults under which a hung server costs about 20 s a command.
const ioTimeout = time.Second

// Conn is a pool of connections to one Redis.
type Conn struct {
	Client  redis.UniversalClient
	address string
}

// Open connects to a redis:// or rediss:// URL and checks that the server answers.
func Open(ctx context.Context, rawURL string) (*Conn, error) {
	// The parser's own error would quote the password.
	if parsed, err := url.Parse(rawURL); err != nil || (parsed.Scheme != "redis" && parsed.Scheme != "rediss") {
		return nil, errors.New("the Redis URL must be redis://[user:password@]host:port[/number], or rediss:// for TLS " +
			"(percent-encode a / ? # or % in the password)")
	}
	options, err := redis.ParseURL(rawURL)
	if err != nil {
		return nil, fmt.Errorf("the Redis URL: %w", err)
	}
	options.DialTimeout, options.ReadTimeout, options.WriteTimeout, options.PoolTimeout = ioTimeout, ioTimeout, ioTimeout, ioTimeout
	options.DialerRetries, options.MaxRetries = 1, 2
	options.ContextTimeoutEnabled = true
	options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}

	conn := &Conn{Client: redis.NewClient(options), address: options.Addr}
	if err := conn.Client.Ping(ctx).Err(); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", conn, err), conn.Client.Close())
	}
	return conn, nil
}

// String names the server without its credentials.
func (c *Conn) String() string { return "Redis at " + c.address }

// LogTo sends go-redis's own messages to log. The setting is global, so only a main package should call it.
func LogTo(log *slog.Logger) { redis.SetLogger(debugLog{log}) }

type debugLog struct{ log *slog.Logger }

func (d debugLog) Printf(ctx context.Context, format string, args ...any) {
	d.log.DebugContext(ctx, fmt.Sprintf(format, args...))
}
