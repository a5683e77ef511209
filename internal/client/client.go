// Package client calls a Usher server over HTTP, for the command line and for simulated visitors.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/usher/usher/internal/problem"
	"github.com/usher/usher/internal/wire"
)

// Client talks to one server. A refusal comes back as a *problem.Error.
type Client struct {
	base string
	http *http.Client
}

// New returns a client that uses at most the given number of connections.
func New(server string, connections int, timeout time.Duration) (*Client, error) {
	base, err := wire.BaseURL(server)
	if err != nil {
		return nil, err
	}
	return &Client{base: base, http: &http.Client{
		Timeout: timeout,
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, MaxConnsPerHost: connections, MaxIdleConnsPerHost: connections,
			IdleConnTimeout: time.Minute,
		},
		// A redirected write would silently become a GET.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// Over returns a client that sends its requests through the transport.
func Over(transport http.RoundTripper) *Client {
	return &Client{base: "http://usher", http: &http.Client{Transport: transport}}
}

// Close drops idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// request describes one call. Empty headers are left out.
type request struct {
	method, path string
	bearer       string
	token        string
	key          string
	ifNoneMatch  string
	body         json.RawMessage
}

// call decodes the reply, if there is one, as a T.
func call[T any](ctx context.Context, c *Client, r request) (reply T, err error) {
	req, err := http.NewRequestWithContext(ctx, r.method, c.base+r.path, bytes.NewReader(r.body))
	if err != nil {
		return reply, err
	}
	set := func(name, prefix, value string) {
		if value != "" {
			req.Header.Set(name, prefix+value)
		}
	}
	set("Authorization", "Bearer ", r.bearer)
	set(wire.TokenHeader, "", r.token)
	set(wire.IdempotencyKeyHeader, "", r.key)
	set("If-None-Match", "", r.ifNoneMatch)
	if r.body != nil {
		req.Header.Set("Content-Type", "application/json")
	}

	response, err := c.http.Do(req)
	if err != nil {
		return reply, problem.New(problem.Unavailable, "cannot reach Usher at %s", c.base).Because(errors.Unwrap(err))
	}
	defer func() {
		// Reading to the end keeps the connection.
		_, _ = io.CopyN(io.Discard, response.Body, 4<<10)
		_ = response.Body.Close()
	}()
	if response.StatusCode >= http.StatusMultipleChoices {
		return reply, problem.Read(response)
	}
	if response.StatusCode != http.StatusNoContent {
		if err := json.NewDecoder(response.Body).Decode(&reply); err != nil {
			return reply, fmt.Errorf("%s did not answer as Usher does: %w", c.base, err)
		}
	}
	return reply, nil
}

// perform is call for a route that answers with no body.
func (c *Client) perform(ctx context.Context, r request) error {
	_, err := call[struct{}](ctx, c, r)
	return err
}

// send is call with a body.
func send[T, Body any](ctx context.Context, c *Client, r request, body Body) (reply T, err error) {
	if r.body, err = json.Marshal(body); err != nil {
		return reply, err
	}
	return call[T](ctx, c, r)
}

func roomPath(prefix, room, suffix string) string { return prefix + url.PathEscape(room) + suffix }
