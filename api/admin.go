package api

import (
	"github.com/gin-gonic/gin"

	"github.com/usher/usher/internal/auth"
	"github.com/usher/usher/internal/route"
	"github.com/usher/usher/queue"
)

// AdminOptions adjust the admin routes.
type AdminOptions struct {
	// Key is the bearer key of the routes, 16 characters or more.
	Key string
}

type adminRoutes struct{ queue *queue.Service }

// MountAdmin adds the routes under /v1/admin/rooms, by which operators and their backends run rooms.
func MountAdmin(router gin.IRouter, service *queue.Service, options AdminOptions) error {
	key, err := auth.NewAdminKey(options.Key)
	if err != nil {
		return err
	}
	a := &adminRoutes{queue: service}
	rooms := router.Group("/v1/admin/rooms", route.Admin(key))
	rooms.GET("", route.Handle(a.listRooms))
	rooms.GET("/:room", route.Handle(a.getRoom))
	rooms.PUT("/:room", route.Handle(a.putRoom))
	rooms.PATCH("/:room", route.Handle(a.patchRoom))
	rooms.DELETE("/:room", route.Handle(a.deleteRoom))
	rooms.DELETE("/:room/line", route.Handle(a.clearRoom))
	rooms.POST("/:room/revocations", route.Handle(a.ending(service.Revoke)))
	rooms.POST("/:room/completions", route.Handle(a.ending(service.Complete)))
	rooms.POST("/:room/extensions", route.Handle(a.extend))
	rooms.PUT("/:room/stock", route.Handle(a.putStock))
	rooms.POST("/:room/invites", route.Handle(a.createInvites))
	rooms.GET("/:room/invites", route.Handle(a.listInvites))
	rooms.POST("/:room/invites/revocations", route.Handle(a.revokeInvites))
	return nil
}
