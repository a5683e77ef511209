package queue

import (
	"context"

	"github.com/usher/usher/gate"
	"github.com/usher/usher/internal/problem"
	"github.com/usher/usher/internal/store"
)

// Poll returns a ticket, counts its owner as present, and claims their turn if it has come.
func (s *Service) Poll(ctx context.Context, room, token string) (Ticket, error) {
	return s.poll(ctx, room, token, false)
}

// PollHidden is Poll for a page that nobody is looking at: it keeps the place but does not use up the turn.
func (s *Service) PollHidden(ctx context.Context, room, token string) (Ticket, error) {
	return s.poll(ctx, room, token, true)
}

func (s *Service) poll(ctx context.Context, room, token string, hidden bool) (Ticket, error) {
	id, err := s.tokenIn(ctx, room, token)
	if err != nil {
		return Ticket{}, err
	}
	result, err := s.batched.Polls.Do(ctx, room, store.Poll{Token: id, Hidden: hidden})
	if err != nil {
		return Ticket{}, err
	}
	return s.present(ctx, room, result)
}

// Check implements gate.Checker. It claims the turn, and renews it if the room has a MaxActiveTTL.
func (s *Service) Check(ctx context.Context, room, token string) (gate.Admission, error) {
	// Even with no token only the store knows whether the room exists, or is in bypass.
	id, tokenErr := parseToken(token)
	result, err := s.batched.Checks.Do(ctx, room, id)
	if err != nil {
		return gate.Admission{}, err
	}
	ticket := &result.Ticket
	if ticket.State.Active() {
		return gate.Admission{ExpiresAt: ticket.ExpiresAt.UTC(), User: ticket.User}, nil
	}
	v, err := s.view(ctx, room, result.RoomVersion)
	switch {
	case err != nil || v.settings.Mode == ModeBypass:
		return gate.Admission{}, err
	case ticket.State.InLine():
		return gate.Admission{}, gate.ErrNotAdmitted
	case ticket.State == store.Ended:
		return gate.Admission{}, problem.New(problem.TicketRequired, "the ticket has ended (%s); join room %s again", reasons[ticket.Reason], room)
	case tokenErr != nil:
		return gate.Admission{}, problem.New(problem.TicketRequired, "%v", tokenErr)
	default:
		return gate.Admission{}, problem.New(problem.TicketRequired, "room %s has no ticket with this token; join it first", room)
	}
}
