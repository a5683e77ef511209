// Package edge is what Usher believes and allows at the browser's end of a request: which proxies speak for the
// visitor, which other origins take part, and how far cookies reach.
package edge

import (
	"fmt"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rs/cors"

	"github.com/usher/usher/internal/wire"
)

// tokenLifetime outlasts any wait, so that closing the browser does not lose a place.
const tokenLifetime = 30 * 24 * time.Hour

var domainName = regexp.MustCompile(`^[a-z0-9-]+(\.[a-z0-9-]+)*$`)

// Config is what the operator has set. The zero value trusts no proxy and no other origin.
type Config struct {
	TrustedProxies []netip.Prefix
	Origins        []string
	CookieDomain   string
}

// Edge applies a Config.
type Edge struct {
	proxies      []netip.Prefix
	origins      []string
	cookieDomain string
	cors         *cors.Cors
	writes       *http.CrossOriginProtection
}

// New checks the config.
func New(config Config) (*Edge, error) {
	e := &Edge{
		proxies: config.TrustedProxies, writes: http.NewCrossOriginProtection(),
		cookieDomain: strings.ToLower(strings.TrimPrefix(strings.TrimSpace(config.CookieDomain), ".")),
	}
	if e.cookieDomain != "" && !domainName.MatchString(e.cookieDomain) {
		return nil, fmt.Errorf("the cookie domain must be a bare domain such as example.com; got %q", config.CookieDomain)
	}
	return e, e.allow(config.Origins)
}

// FromProxy reports whether the request's peer is a trusted proxy.
func (e *Edge) FromProxy(r *http.Request) bool {
	return len(e.proxies) > 0 && e.trusts(address(r.RemoteAddr))
}

func (e *Edge) trusts(peer netip.Addr) bool {
	return slices.ContainsFunc(e.proxies, func(network netip.Prefix) bool { return network.Contains(peer) })
}

// Client is the visitor's address: the nearest hop that is not a trusted proxy. Hops beyond it could have written
// anything. It is the zero address, which is in no network, if that hop cannot be read.
func (e *Edge) Client(r *http.Request) netip.Addr {
	client := address(r.RemoteAddr)
	for _, line := range slices.Backward(r.Header["X-Forwarded-For"]) {
		for _, hop := range slices.Backward(strings.Split(line, ",")) {
			if !e.trusts(client) {
				return client
			}
			client = address(strings.TrimSpace(hop))
		}
	}
	return client
}

// address takes a port or none, since some load balancers forward one.
func address(text string) netip.Addr {
	withPort, err := netip.ParseAddrPort(text)
	bare := withPort.Addr()
	if err != nil {
		bare, _ = netip.ParseAddr(text)
	}
	return bare.Unmap().WithZone("")
}

// Scheme is the one that the browser used.
func (e *Edge) Scheme(r *http.Request) string {
	if r.TLS != nil || strings.EqualFold(e.forwarded(r, "X-Forwarded-Proto"), "https") {
		return "https"
	}
	return "http"
}

// Host is the one that the browser asked for.
func (e *Edge) Host(r *http.Request) string {
	if host := e.forwarded(r, "X-Forwarded-Host"); host != "" {
		return host
	}
	return r.Host
}

// forwarded returns the first of several values, which is the browser's.
func (e *Edge) forwarded(r *http.Request, header string) string {
	first, _, _ := strings.Cut(r.Header.Get(header), ",")
	if first == "" || !e.FromProxy(r) {
		return ""
	}
	return strings.TrimSpace(first)
}

// TokenCookie gives a browser its token for a room.
func (e *Edge) TokenCookie(r *http.Request, room, token string) *http.Cookie {
	cookie := e.Cookie(r, wire.CookieName(room), token, tokenLifetime)
	cookie.Domain = e.cookieDomain
	return cookie
}

// Cookie is one that only this host gets back.
func (e *Edge) Cookie(r *http.Request, name, value string, lifetime time.Duration) *http.Cookie {
	return &http.Cookie{
		Name: name, Value: value, Path: "/", MaxAge: int(lifetime / time.Second),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: e.Scheme(r) == "https",
	}
}
