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
	// Guard, if set, is middleware that replaces the Key, for a service that knows its operators some other way. It
	// must abort the requests that it refuses.
	Guard gin.HandlerFunc
}

type adminRoutes struct{ queue *queue.Service }

// MountAdmin adds the routes under /v1/admin/rooms, by which operators and their backends run rooms.
func MountAdmin(router gin.IRouter, service *queue.Service, options AdminOptions) error {
	if options.Guard == nil {
		key, err := auth.NewAdminKey(options.Key)
		if err != nil {
			return err
		}
		options.Guard = route.Handle(func(c *gin.Context) error { return key.Verify(c.Request) })
	}
	a := &adminRoutes{queue: service}
	rooms := router.Group("/v1/admin/rooms", route.NoStore, options.Guard)
	rooms.GET("", route.Handle(a.listRooms))
	rooms.GET("/:room", route.Handle(a.getRoom))
	rooms.PUT("/:room", route.Handle(a.putRoom))
	rooms.PATCH("/:room", route.Handle(a.patchRoom))
	rooms.DELETE("/:room", route.Handle(a.deleteRoom))
	rooms.DELETE("/:room/line", route.Handle(a.clearRoom))
	rooms.GET("/:room/forecast", route.Handle(a.forecast))
	rooms.POST("/:room/lookups", route.Handle(a.lookUp))
	rooms.POST("/:room/revocations", route.Handle(a.ending("revoke", service.Revoke)))
	rooms.POST("/:room/completions", route.Handle(a.ending("complete", service.Complete)))
	rooms.POST("/:room/extensions", route.Handle(a.extend))
	rooms.PUT("/:room/stock", route.Handle(a.putStock))
	rooms.POST("/:room/invites", route.Handle(a.createInvites))
	rooms.GET("/:room/invites", route.Handle(a.listInvites))
	rooms.POST("/:room/invites/revocations", route.Handle(a.revokeInvites))
	return nil
}
