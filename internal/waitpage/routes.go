package waitpage

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/usher/usher/gate"
	"github.com/usher/usher/internal/door"
	"github.com/usher/usher/internal/problem"
	"github.com/usher/usher/internal/route"
	"github.com/usher/usher/internal/store"
	"github.com/usher/usher/internal/wire"
	"github.com/usher/usher/queue"
)

const maxFormBytes = 4 << 10

// Mount adds the page, the logo and the JavaScript client.
func (p *Page) Mount(router gin.IRouter) {
	router.GET("/wait/:room", route.NoStore, route.Handle(p.wait))
	router.POST("/wait/:room", route.NoStore, route.Handle(p.redeem))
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

// sceneAt starts the scene of the page at its own address, where links are relative so that they hold under any prefix.
func (p *Page) sceneAt(c *gin.Context) (*scene, error) {
	room, next := c.Param("room"), c.Query("next")
	if store.CheckRoomName(room) != nil {
		// Unlike a room that is only missing, it can never open.
		return &scene{base: "..", state: badLink}, store.RoomNotFound(room)
	}
	if next == "" && strings.HasPrefix(c.FullPath(), wire.FrontPrefix) {
		next = "/"
	} else if next != "" {
		if err := p.edge.CheckNext(c.Request, next); err != nil {
			return &scene{room: room, base: "..", state: badLink, notice: err.Error()}, err
		}
	}
	afresh := waitQuery(next, false)
	return &scene{room: room, base: "..", next: next, afresh: afresh, refresh: afresh, redeemAt: afresh}, nil
}

// redeem takes the invitation form of a browser without JavaScript.
func (p *Page) redeem(c *gin.Context) error {
	s, err := p.sceneAt(c)
	if err != nil {
		return p.refuse(c, err, s)
	}
	r := c.Request
	if err := p.edge.CheckWrite(r); err != nil {
		return err
	}
	r.Body = http.MaxBytesReader(c.Writer, r.Body, maxFormBytes)
	visitor := queue.Visitor{Token: gate.Token(r, s.room), Invite: r.PostFormValue("invite"), Address: p.edge.Client(r)}
	ticket, _, err := p.line.Join(r.Context(), s.room, visitor)
	if err == nil {
		http.SetCookie(c.Writer, p.edge.TokenCookie(r, s.room, ticket.Token))
		c.Header("Location", waitQuery(s.next, true))
		c.Status(http.StatusSeeOther)
		return nil
	}
	s.answer, s.code = door.Answer{Refusal: err}, problem.Excerpt(visitor.Invite)
	if held, err := p.line.PollHidden(r.Context(), s.room, visitor.Token); err == nil && held.State != queue.StateEnded {
		s.answer.Ticket = &held
	}
	s.state, s.badCode = stateOf(s.answer), errors.Is(err, queue.ErrInviteRequired) || errors.Is(err, queue.ErrInvalidInvite)
	if s.badCode && s.answer.Ticket == nil {
		s.state = invite
	}
	return p.refuse(c, err, s)
}

func (p *Page) wait(c *gin.Context) error {
	s, err := p.sceneAt(c)
	if err != nil {
		return p.refuse(c, err, s)
	}
	r, room, next := c.Request, s.room, s.next
	// A link only fills in the form, since mail scanners follow links and would spend the code.
	s.code = problem.Excerpt(c.Query("invite"))
	token := gate.Token(r, room)
	if token == "" && c.Query("joined") != "" {
		s.state = cookies
		p.send(c.Writer, r, http.StatusOK, s)
		return nil
	}

	s.answer = p.door.Knock(r.Context(), door.Visitor{Room: room, Token: token, CanWait: true, Address: p.edge.Client(r)})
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
func (p *Page) InPlaceOf(w http.ResponseWriter, r *http.Request, httpStatus int, room, uri string, answer door.Answer) {
	s := &scene{room: room, answer: answer, state: stateOf(answer), base: wire.FrontPrefix, reload: true, redeemAt: WaitURL(room, uri)}
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		// Reloading would send the form again, long after the visitor meant to. They go back to where it came from.
		s.notice, s.reload, s.next = p.wordsFor(r).texts["unsent"], false, r.Referer()
		if p.edge.CheckNext(r, s.next) != nil {
			s.next = "/"
		}
		s.afresh = WaitURL(room, s.next)
		s.refresh, s.redeemAt = s.afresh, s.afresh
	}
	p.send(w, r, httpStatus, s)
}

// WaitURL is the page's own address on a protected site.
func WaitURL(room, next string) string {
	return wire.FrontPrefix + "/wait/" + room + waitQuery(next, false)
}
