package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/usher/usher/internal/node"
	"github.com/usher/usher/internal/redisconn"
	"github.com/usher/usher/storage"
)

type serveCommand struct {
	Listen string `default:"127.0.0.1:8080" env:"USHER_LISTEN" help:"Address to listen on."`
	dataDirFlag
	DB     string `env:"USHER_DB" placeholder:"URL" help:"mysql://user:password@host:port/database or sqlite:PATH (default: SQLite in the data dir)."`
	Redis  string `env:"USHER_REDIS" placeholder:"URL" help:"redis://host:port, or rediss:// for TLS. With this, booking also needs --db."`
	Engine string `env:"USHER_ENGINE" placeholder:"redis|sql" help:"Where the queue lives (default: redis if --redis is set, else sql)."`

	AdminKey   string `env:"USHER_ADMIN_KEY" placeholder:"KEY" help:"Bearer key of /v1/admin and /metrics, 16 characters or more (default: generated)."`
	UserSecret string `env:"USHER_USER_SECRET" placeholder:"SECRET" help:"HS256 secret of user JWTs, 32 characters or more (default: generated)."`
	Secret     string `env:"USHER_SECRET" placeholder:"SECRET" help:"What Usher derives its own keys from, 32 characters or more (default: generated)."`

	TrustedProxies []string      `env:"USHER_TRUSTED_PROXIES" placeholder:"CIDR" help:"Proxies whose X-Forwarded-* headers count."`
	ShutdownDelay  time.Duration `default:"0s" env:"USHER_SHUTDOWN_DELAY" help:"How long to keep serving after /readyz starts to fail, so that load balancers notice."`
	LogLevel       slog.Level    `default:"info" env:"USHER_LOG_LEVEL" help:"debug, info, warn or error. At debug, every request is logged."`
	LogFormat      string        `default:"text" enum:"text,json" env:"USHER_LOG_FORMAT" help:"text or json."`
}

func (c *serveCommand) Run(ctx context.Context) (err error) {
	log := newLogger(c.LogFormat, c.LogLevel)
	config, err := c.config(log)
	if err != nil {
		return err
	}
	n, err := node.Open(ctx, config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, n.Close()) }()
	listener, err := listen(ctx, c.Listen)
	if err != nil {
		return err
	}
	log.Info("listening", "url", "http://"+listener.Addr().String(), "engine", config.Storage.Engine,
		"booking", config.Booking, "version", config.Version)
	return n.Run(ctx, listener, c.ShutdownDelay)
}

func (c *serveCommand) config(log *slog.Logger) (config node.Config, err error) {
	config = node.Config{
		Storage: storage.Config{DB: c.DB, Redis: c.Redis, Engine: c.Engine},
		// Nodes that share only Redis must not each sell the same seats from a file of their own.
		Booking: c.DB != "" || c.Redis == "",
		Version: version(), Log: log,
	}
	if c.Redis != "" {
		config.Storage.Engine = cmp.Or(c.Engine, "redis")
	} else if config.Storage.Engine = cmp.Or(c.Engine, "sql"); c.Engine == "redis" {
		return config, errors.New("--engine redis needs --redis")
	}
	if config.Storage.Engine == "sql" {
		config.Storage.DB = cmp.Or(c.DB, "sqlite:"+filepath.Join(c.DataDir, "usher.db"))
	}
	if config.TrustedProxies, err = parseNetworks("--trusted-proxies", c.TrustedProxies); err != nil {
		return config, err
	}
	for _, k := range []struct {
		key
		flag string
		into *string
	}{{adminKey, c.AdminKey, &config.AdminKey}, {userSecret, c.UserSecret, &config.UserSecret}, {nodeSecret, c.Secret, &config.Secret}} {
		var generated bool
		if *k.into, generated, err = k.ensure(k.flag, c.DataDir); err != nil {
			return config, err
		} else if generated {
			log.Info("generated a key; give other nodes the same", "flag", "--"+k.name, "file", k.path(c.DataDir))
		}
	}
	return config, nil
}

// parseNetworks takes a bare address as a network of one.
func parseNetworks(flag string, values []string) ([]netip.Prefix, error) {
	var networks []netip.Prefix
	for _, value := range strings.Fields(strings.Join(values, " ")) {
		network, err := netip.ParsePrefix(value)
		if address, addressErr := netip.ParseAddr(value); addressErr == nil {
			network = netip.PrefixFrom(address, address.BitLen())
		} else if err != nil {
			return nil, fmt.Errorf("%s takes CIDRs such as 10.0.0.0/8, or addresses; got %q", flag, value)
		}
		networks = append(networks, network)
	}
	return networks, nil
}

func listen(ctx context.Context, address string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--listen takes a free HOST:PORT: %w", err)
	}
	return listener, nil
}

func newLogger(format string, level slog.Level) *slog.Logger {
	options := &slog.HandlerOptions{Level: level}
	log := slog.New(slog.NewTextHandler(os.Stderr, options))
	if format == "json" {
		log = slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	redisconn.LogTo(log)
	return log
}
