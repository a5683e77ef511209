// Package waitpage is what a visitor sees while they wait. The server draws the whole page, so that it works without
// JavaScript, and sends it in one piece, so that no second request can fail and leave it standing still.
package waitpage

import (
	"bytes"
	"cmp"
	"crypto/rand"
	_ "embed"
	"fmt"
	"html/template"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/gzhttp"
	"golang.org/x/time/rate"

	"github.com/usher/usher/internal/brand"
	"github.com/usher/usher/internal/door"
	"github.com/usher/usher/internal/edge"
	"github.com/usher/usher/internal/problem"
	"github.com/usher/usher/queue"
)

var (
	//go:embed web/usher.js
	roomScript string
	//go:embed web/work.js
	workScript string
	//go:embed web/page.js
	pageScript string
	//go:embed web/page.css
	pageStyle string

	clientScript = roomScript + workScript
	script       = template.JS(clientScript + pageScript)
	// These are the --card of page.css.
	lightCard, darkCard = brand.Colour{0xff, 0xff, 0xff}, brand.Colour{0x1a, 0x1d, 0x26}
)

// Page draws the waiting page of any room.
type Page struct {
	line     *queue.Service
	door     *door.Door
	edge     *edge.Edge
	log      *slog.Logger
	layout   *template.Template
	words    []words
	warnings rate.Sometimes
}

// New takes the operator's template, or nil for Usher's own.
func New(line *queue.Service, entrance *door.Door, browsers *edge.Edge, layout []byte) (p *Page, err error) {
	p = &Page{line: line, door: entrance, edge: browsers, log: entrance.Log, warnings: rate.Sometimes{Interval: 10 * time.Second}}
	if p.words, err = loadWords(); err != nil {
		return nil, err
	}
	if p.layout, err = parseLayout(layout); err != nil {
		return nil, fmt.Errorf("the waiting page's template: %w", err)
	}
	return p, nil
}

func (p *Page) send(w http.ResponseWriter, r *http.Request, httpStatus int, s *scene) {
	// A room that is missing, or that this node could not read, gets the plain page.
	room, _ := p.line.Glance(r.Context(), s.room)
	settings := &room.Settings
	words, after := p.wordsFor(r), RetryAfter(s.answer)
	start := int64(2 * previewPosition)
	if !s.preview {
		start = p.noteStart(w, r, s.answer.Ticket)
	}
	data := layoutData{
		Room: s.room, Title: cmp.Or(settings.Title, words.texts["title"]), Lang: words.tag.String(), Nonce: rand.Text(),
		Logo: logoURL(s.base, s.room, settings.Logo), Own: s.status(words, &room, start, after),
	}
	// Without an icon of its own, a browser would ask the protected site for one.
	data.Own.Style, data.Own.Script, data.Own.NoIcon = styleWith(settings.Colour), script, "data:,"
	if !s.state.final() && !s.preview && (s.state != turn || s.answer.Ticket != nil) {
		data.Own.Config = &scriptConfig{
			Room: s.room, Base: s.base, Title: data.Title, Next: s.next, Reload: s.reload, ReloadInOutage: s.reload && p.door.OpenInOutage,
			Joined: s.answer.Ticket != nil, CookieUntried: s.answer.New, After: after, Start: start, Texts: words.texts,
			TakesCodes: s.takesCodes(&room), Idle: s.state == invite, OpensIn: opensIn(s.answer.Ticket).Milliseconds(),
		}
		if s.state == checking {
			data.Own.Config.After = 0
		}
	}
	var page bytes.Buffer
	if err := p.layout.Execute(&page, data); err != nil {
		p.warnings.Do(func() { p.log.Error("the waiting page's template failed", "error", err) })
		problem.Write(w, err)
		return
	}

	header := w.Header()
	header.Set("Content-Type", "text/html; charset=utf-8")
	header.Set("Content-Language", data.Lang)
	header.Set("Cache-Control", problem.NoStore)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin")
	// A form's redirects are held to form-action too, and the invitation form's can end at next.
	formTargets := strings.Join(append([]string{"'self'"}, p.edge.Origins()...), " ")
	header.Set("Content-Security-Policy", fmt.Sprintf("default-src 'none'; script-src 'nonce-%[1]s'; style-src 'self' 'nonce-%[1]s'; "+
		"img-src 'self' data:; font-src 'self' data:; connect-src 'self'; worker-src blob:; base-uri 'none'; form-action %[2]s; frame-ancestors 'self'",
		data.Nonce, formTargets))
	if httpStatus == http.StatusTooManyRequests || httpStatus == http.StatusServiceUnavailable {
		header.Set("Retry-After", strconv.Itoa(after))
	}
	sendCompressed(w, r, httpStatus, page.Bytes())
}

func styleWith(colourSetting string) template.CSS {
	colour, _ := brand.ParseColour(colourSetting) // It was checked when it was set.
	return template.CSS(fmt.Sprintf(":root { --accent-on-light: %v; --accent-on-dark: %v; }\n%s",
		colour.LegibleOn(lightCard), colour.LegibleOn(darkCard), pageStyle))
}

func sendCompressed(w http.ResponseWriter, r *http.Request, status int, content []byte) {
	gzhttp.GzipHandler(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = w.Write(content) // A failed write means that the client has gone.
	})).ServeHTTP(w, r)
}
