package node

import (
	"cmp"
	"context"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/usher/usher/api"
	"github.com/usher/usher/internal/console"
	"github.com/usher/usher/internal/edge"
	"github.com/usher/usher/internal/metrics"
	"github.com/usher/usher/internal/problem"
	"github.com/usher/usher/internal/route"
	"github.com/usher/usher/internal/waitpage"
)

// newRouter returns a router with no routes, on which a stray request is told where to find them.
func (n *Node) newRouter(hint string) (*gin.Engine, error) {
	gin.SetMode(gin.ReleaseMode)
	router := gin.New()
	router.RedirectTrailingSlash, router.HandleMethodNotAllowed = false, true
	// gin's own unescaping would split an id at %2F, and turn its + into a space.
	router.UseEscapedPath, router.UnescapePathValues = true, false
	router.Use(n.metrics.Measure, newRequestLog(n.config.Log).record)
	router.NoRoute(route.Handle(func(*gin.Context) error {
		return problem.New(problem.RouteNotFound, "there is no such route; %s", hint)
	}))
	router.NoMethod(route.Handle(func(c *gin.Context) error {
		return problem.New(problem.MethodNotAllowed, "this route takes %s", c.Writer.Header().Get("Allow"))
	}))
	return router, router.SetTrustedProxies(nil)
}

func (n *Node) route(ctx context.Context) error {
	router, err := n.newRouter("/openapi.yaml lists them")
	if err != nil {
		return err
	}
	n.Router = router
	n.metrics.MustRegister(metrics.Rooms(n.Queue))

	probes := []string{http.MethodGet, http.MethodHead}
	router.Match(probes, "/healthz", route.NoStore, func(c *gin.Context) { c.JSON(http.StatusOK, healthReply{Status: "ok"}) })
	router.Match(probes, "/readyz", route.NoStore, route.Handle(n.ready))
	router.GET("/openapi.yaml", func(c *gin.Context) { c.Data(http.StatusOK, "application/yaml", []byte(api.OpenAPI())) })

	browsers, err := edge.New(n.config.Edge)
	if err != nil {
		return err
	}
	page, err := waitpage.New(n.Queue, n.door, browsers, n.config.Front.Template)
	if err != nil {
		return err
	}
	return cmp.Or(n.routeOperators(browsers, page), n.routeVisitors(ctx, browsers, page))
}

// routeOperators mounts all that needs a key, and with it the shop, part of which does.
func (n *Node) routeOperators(browsers *edge.Edge, page *waitpage.Page) error {
	keys := console.Keys{Admin: n.config.AdminKey, ReadOnly: n.config.ReadOnlyKey, Secret: n.config.Secret}
	access, err := console.NewAccess(keys, browsers, n.config.Log)
	if err != nil {
		return err
	}
	guard := route.Handle(func(c *gin.Context) error {
		if err := access.Authorise(c); err != nil {
			return err
		}
		c.Next()
		if change := route.ChangeOf(c); change != nil {
			source, address := access.Source(c.Request)
			n.journal.RecordRequest(c.Request.Context(), source, address, c.Param("room"), change)
		}
		return nil
	})
	access.Mount(n.Router)
	n.Router.GET("/metrics", route.NoStore, guard, gin.WrapH(n.metrics.Handler()))
	admin := n.Router.Group("/v1/admin", route.NoStore, guard)
	admin.GET("/rooms/:room/page", route.Handle(page.Preview))
	n.journal.Mount(admin)
	n.Shop.Mount(n.Router, admin)
	return api.MountAdmin(n.Router, n.Queue, api.AdminOptions{Guard: guard})
}
