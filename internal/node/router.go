package node

import (
	"context"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/usher/usher/api"
	"github.com/usher/usher/internal/metrics"
	"github.com/usher/usher/internal/problem"
	"github.com/usher/usher/internal/route"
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
	router.GET("/metrics", route.Admin(n.Shop.AdminKey), gin.WrapH(n.metrics.Handler()))
	router.GET("/openapi.yaml", func(c *gin.Context) { c.Data(http.StatusOK, "application/yaml", []byte(api.OpenAPI())) })
	n.Shop.Mount(router)
	if err := api.MountAdmin(router, n.Queue, api.AdminOptions{Key: n.config.AdminKey}); err != nil {
		return err
	}
	return n.routeVisitors(ctx)
}
