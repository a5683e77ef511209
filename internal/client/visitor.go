package client

import (
	"context"
	"net/http"

	"github.com/usher/usher/queue"
)

// Ticket is the part of a ticket reply that simulated visitors read.
type Ticket struct {
	Token            string           `json:"token"`
	State            queue.State      `json:"state"`
	RoomStatus       queue.RoomStatus `json:"room_status"`
	Position         int64            `json:"position"`
	ETASeconds       *int64           `json:"eta_seconds"`
	ETALowSeconds    *int64           `json:"eta_low_seconds"`
	ETAHighSeconds   *int64           `json:"eta_high_seconds"`
	PollAfterSeconds int64            `json:"poll_after_seconds"`
}

// Room calls the visitor routes of one room.
type Room struct {
	*Client
	Name string
}

func (r Room) about(method, suffix, token string) request {
	return request{method: method, path: roomPath("/v1/rooms/", r.Name, suffix), token: token}
}

// Join asks for a ticket. The user's JWT may be empty.
func (r Room) Join(ctx context.Context, idempotencyKey, userJWT string) (Ticket, error) {
	join := r.about(http.MethodPost, "/tickets", "")
	join.key, join.bearer = idempotencyKey, userJWT
	return call[Ticket](ctx, r.Client, join)
}

// Poll asks after a ticket.
func (r Room) Poll(ctx context.Context, token string) (Ticket, error) {
	return call[Ticket](ctx, r.Client, r.about(http.MethodGet, "/ticket", token))
}

// Check asks the gate.
func (r Room) Check(ctx context.Context, token string) error {
	return r.perform(ctx, r.about(http.MethodGet, "/check", token))
}

// Complete ends an active ticket.
func (r Room) Complete(ctx context.Context, token string) error {
	return r.perform(ctx, r.about(http.MethodPost, "/ticket/complete", token))
}

// Leave gives up a ticket.
func (r Room) Leave(ctx context.Context, token string) error {
	return r.perform(ctx, r.about(http.MethodDelete, "/ticket", token))
}
