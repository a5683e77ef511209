package api

import (
	"context"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/usher/usher/internal/problem"
	"github.com/usher/usher/internal/route"
	"github.com/usher/usher/internal/wire"
	"github.com/usher/usher/queue"
)

type ticketRef struct {
	Token  string `json:"token"`
	UserID string `json:"user_id"`
}

func (a *adminRoutes) ending(end ticketAction) func(*gin.Context) error {
	return func(c *gin.Context) error {
		var ref ticketRef
		if err := route.Bind(c, &ref); err != nil {
			return err
		}
		return a.act(c, ref, end)
	}
}

func (a *adminRoutes) extend(c *gin.Context) error {
	var body struct {
		Token  string    `json:"token"`
		UserID string    `json:"user_id"`
		Until  wire.Time `json:"until"`
	}
	if err := route.Bind(c, &body); err != nil {
		return err
	}
	if body.Until.IsZero() {
		return problem.Invalid("until", "is required")
	}
	return a.act(c, ticketRef{body.Token, body.UserID}, func(ctx context.Context, room, token string) (queue.Ticket, error) {
		return a.queue.Extend(ctx, room, token, body.Until.Time)
	})
}

func (a *adminRoutes) act(c *gin.Context, ref ticketRef, action ticketAction) (err error) {
	if (ref.Token == "") == (ref.UserID == "") {
		return problem.Invalid("token", "or user_id is required, but not both")
	}
	ctx, room := c.Request.Context(), c.Param("room")
	if ref.UserID != "" {
		if ref.Token, err = a.queue.TokenOf(ctx, room, ref.UserID); err != nil {
			return err
		}
	}
	ticket, err := action(ctx, room, ref.Token)
	if err != nil {
		return err
	}
	c.JSON(http.StatusOK, replyOf(&ticket))
	return nil
}
