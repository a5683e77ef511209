package queue

import (
	"context"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/usher/usher/internal/problem"
	"github.com/usher/usher/internal/store"
)

// State is how a ticket looks to its owner.
type State string

// The states of a ticket.
const (
	StateWaiting State = "waiting"
	StateActive  State = "active"
	StateEnded   State = "ended"
)

// Reason is why a ticket ended.
type Reason string

// The reasons for which a ticket ends.
const (
	ReasonCompleted Reason = "completed"
	ReasonExpired   Reason = "expired"
	ReasonRevoked   Reason = "revoked"
	ReasonLeft      Reason = "left"
	ReasonAbandoned Reason = "abandoned"
)

var reasons = map[store.Reason]Reason{
	store.Completed: ReasonCompleted, store.Expired: ReasonExpired, store.Revoked: ReasonRevoked,
	store.Left: ReasonLeft, store.Abandoned: ReasonAbandoned,
}

// RoomStatus is how a room looks to a visitor.
type RoomStatus string

// The statuses of a room.
const (
	RoomOpen   RoomStatus = "open"
	RoomPaused RoomStatus = "paused"
	RoomClosed RoomStatus = "closed"
)

// Ticket is a visitor's place or turn, at one moment.
type Ticket struct {
	// Token is the visitor's secret: keep it out of URLs and logs.
	Token string
	Room  string
	// User is empty if the ticket is anonymous.
	User string
	// JoinedAt tells apart two tickets with one token, which an idempotency key that is used again later can cause.
	JoinedAt time.Time
	// AsOf is the store's time when the ticket was read.
	AsOf       time.Time
	State      State
	RoomStatus RoomStatus
	Message    string
	// PollAfter is when to ask again, in whole seconds. It is 0 once the ticket has ended.
	PollAfter time.Duration

	// Position is set while waiting. 1 is next.
	Position int64
	// ETA is set while waiting, unless nobody is being admitted.
	ETA *ETA
	// ExpiresAt is set while active.
	ExpiresAt time.Time
	// ClaimBy is set while a turn is unclaimed: that is when it is handed on, unless its owner has shown up.
	ClaimBy time.Time
	// Reason is set once ended.
	Reason Reason
}

// ETA is the likely wait and a range around it, in whole seconds.
type ETA struct{ Likely, Low, High time.Duration }

// present turns a store's answer into what the ticket's owner is told.
func (s *Service) present(ctx context.Context, room string, result store.Result) (Ticket, error) {
	if result.Outcome == store.Missing {
		return Ticket{}, ErrTicketNotFound
	}
	v, err := s.view(ctx, room, result.RoomVersion)
	if err != nil {
		return Ticket{}, err
	}
	stored := &result.Ticket
	ticket := Ticket{
		Token: stored.Token.String(), Room: room, User: stored.User, JoinedAt: stored.JoinedAt.UTC(),
		AsOf: result.Now.UTC(), RoomStatus: v.settings.status(), Message: v.settings.Message,
	}
	switch {
	case stored.State == store.Ended:
		ticket.State, ticket.Reason = StateEnded, reasons[stored.Reason]
	case stored.State.Active():
		ticket.State, ticket.ExpiresAt = StateActive, stored.ExpiresAt.UTC()
		ticket.PollAfter = v.settings.pollWhileActive()
		if stored.State == store.Offered {
			ticket.ClaimBy = earlier(stored.ExpiresAt, stored.Since.Add(time.Duration(v.settings.AbsentAfter))).UTC()
		}
	case v.settings.Mode == ModeBypass:
		// The gate is open, so telling anyone to wait would be a lie.
		ticket.State, ticket.ExpiresAt = StateActive, result.Now.Add(time.Duration(v.settings.ActiveTTL)).UTC()
		ticket.PollAfter = v.settings.pollWhileActive()
	default:
		ticket.State, ticket.Position = StateWaiting, stored.Position
		ticket.ETA = v.eta(stored.Position)
		ticket.PollAfter = v.settings.pollWhileWaiting(stored.Position, ticket.ETA, s.batched.Polls.Pressure())
	}
	return ticket, nil
}

func (s *Settings) status() RoomStatus {
	switch s.Mode {
	case ModeClosed:
		return RoomClosed
	case ModePaused:
		return RoomPaused
	default:
		return RoomOpen
	}
}

// parseToken returns uuid.Nil, which no ticket has, with its error.
func parseToken(token string) (uuid.UUID, error) {
	if token == "" {
		return uuid.Nil, problem.New(problem.TicketNotFound, "no token was sent: put it in the X-Queue-Token header or the room's cookie")
	}
	parsed, err := uuid.Parse(strings.TrimSpace(token))
	if err != nil {
		return uuid.Nil, problem.Invalid("token", "is malformed: X-Queue-Token or the room's cookie must hold the UUID that joining returned")
	}
	return parsed, nil
}

// tokenIn is parseToken, except that an unknown room is the better thing to report.
func (s *Service) tokenIn(ctx context.Context, room, token string) (uuid.UUID, error) {
	id, err := parseToken(token)
	if err != nil {
		if _, roomErr := s.refresh(ctx, room); roomErr != nil {
			return uuid.Nil, roomErr
		}
	}
	return id, err
}
