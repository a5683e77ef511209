package waitpage

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/usher/usher/gate"
	"github.com/usher/usher/internal/door"
	"github.com/usher/usher/internal/problem"
	"github.com/usher/usher/internal/route"
	"github.com/usher/usher/internal/wire"
)

// Mount adds the page, the logo and the JavaScript client.
func (p *Page) Mount(router gin.IRouter) {
	router.GET("/wait/:room", route.NoStore, route.Handle(p.wait))
	router.GET("/wait/:room/logo", route.Handle(p.serveLogo))
	router.GET("/usher.js", serveClient)
}

// IsBrowser reports whether the reply will be shown to a person as a page.
func IsBrowser(r *http.Request) bool {
	return strings.Contains(strings.ToLower(strings.Join(r.Header["Accept"], ",")), "text/html")
}

// waitQuery is the query of /wait/{room}. With joined, a visitor who brings no cookie is one whose browser dropped it.
func waitQuery(next string, joined bool) string {
	query := url.Values{}
	if next != "" {
		query.Set("next", next)
	}
	if joined {
		query.Set("joined", "1")
	}
	return "?" + query.Encode()
}

func (p *Page) wait(c *gin.Context) error {
	r, room, next := c.Request, c.Param("room"), c.Query("next")
	if next == "" && strings.HasPrefix(c.FullPath(), wire.FrontPrefix) {
		next = "/"
	} else if next != "" {
		if err := p.edge.CheckNext(r, next); err != nil {
			return p.refuse(c, err, &scene{room: room, base: "..", state: badLink, notice: err.Error()})
		}
	}
	// Addresses are relative, so that they hold under any prefix.
	s := &scene{room: room, base: "..", next: next, afresh: waitQuery(next, false), refresh: waitQuery(next, false)}
	token := gate.Token(r, room)
	if token == "" && c.Query("joined") != "" {
		s.state = cookies
		p.send(c.Writer, r, http.StatusOK, s)
		return nil
	}

	s.answer = p.door.Knock(r.Context(), door.Visitor{Room: room, Token: token, CanWait: true})
	s.state = stateOf(s.answer)
	if s.answer.Ticket == nil && s.answer.Refusal != nil {
		return p.refuse(c, s.answer.Refusal, s)
	}
	if s.answer.New {
		http.SetCookie(c.Writer, p.edge.TokenCookie(r, room, s.answer.Ticket.Token))
		s.refresh = waitQuery(next, true)
	}
	if s.state != turn || next == "" || !p.sendOn(c, s, token == "") {
		p.send(c.Writer, r, http.StatusOK, s)
	}
	return nil
}

// sendOn redirects a visitor whose turn it is, unless that has proved to be a loop.
func (p *Page) sendOn(c *gin.Context, s *scene, broughtNoToken bool) bool {
	location := s.next
	if s.answer.New && broughtNoToken {
		// A browser that keeps no cookie would be sent back here for a new turn, again and again.
		location = s.refresh
	} else if p.noteBounce(c.Writer, c.Request, s.room, s.next) {
		p.warnings.Do(func() {
			p.log.Warn("a site keeps sending admitted visitors back to the waiting page; on another host it needs --cookie-domain", "room", s.room)
		})
		s.state = stuck
		return false
	}
	// http.Redirect would clean the path, which can turn /./\host or /.//host into another site's address.
	c.Header("Location", location)
	c.Status(http.StatusSeeOther)
	return true
}

// refuse gives a browser the page, with the status that any other client gets with the problem.
func (p *Page) refuse(c *gin.Context, refusal error, s *scene) error {
	if !IsBrowser(c.Request) {
		return refusal
	}
	_ = c.Error(refusal) // for the request log
	p.send(c.Writer, c.Request, problem.ReplyTo(refusal).Status, s)
	return nil
}

// InPlaceOf answers a browser at the address that it asked for, on a site that has Usher's routes under FrontPrefix.
func (p *Page) InPlaceOf(w http.ResponseWriter, r *http.Request, httpStatus int, room string, answer door.Answer) {
	s := &scene{room: room, answer: answer, state: stateOf(answer), base: wire.FrontPrefix, reload: true}
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		// Reloading would send the form again, long after the visitor meant to. They go back to where it came from.
		s.notice, s.reload, s.next = p.wordsFor(r).texts["unsent"], false, r.Referer()
		if p.edge.CheckNext(r, s.next) != nil {
			s.next = "/"
		}
		s.afresh = WaitURL(room, s.next)
		s.refresh = s.afresh
	}
	p.send(w, r, httpStatus, s)
}

// WaitURL is the page's own address on a protected site.
func WaitURL(room, next string) string {
	return wire.FrontPrefix + "/wait/" + room + waitQuery(next, false)
}
