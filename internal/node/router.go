package node

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/usher/usher/api"
	"github.com/usher/usher/internal/metrics"
	"github.com/usher/usher/internal/problem"
	"github.com/usher/usher/internal/route"
)

func (n *Node) route() error {
	gin.SetMode(gin.ReleaseMode)
	router := gin.New()
	router.RedirectTrailingSlash, router.HandleMethodNotAllowed = false, true
	// gin's own unescaping would split an id at %2F, and turn its + into a space.
	router.UseEscapedPath, router.UnescapePathValues = true, false
	if err := router.SetTrustedProxies(nil); err != nil {
		return err
	}

	n.metrics.MustRegister(metrics.Rooms(n.Queue))
	router.Use(n.metrics.Measure, newRequestLog(n.config.Log).record)
	router.NoRoute(route.Handle(func(*gin.Context) error {
		return problem.New(problem.RouteNotFound, "there is no such route; /openapi.yaml lists them")
	}))
	router.NoMethod(route.Handle(func(c *gin.Context) error {
		return problem.New(problem.MethodNotAllowed, "this route takes %s", c.Writer.Header().Get("Allow"))
	}))

	probes := []string{http.MethodGet, http.MethodHead}
	router.Match(probes, "/healthz", route.NoStore, func(c *gin.Context) { c.JSON(http.StatusOK, healthReply{Status: "ok"}) })
	router.Match(probes, "/readyz", route.NoStore, route.Handle(n.ready))
	router.GET("/metrics", route.Admin(n.Shop.AdminKey), gin.WrapH(n.metrics.Handler()))
	router.GET("/openapi.yaml", func(c *gin.Context) { c.Data(http.StatusOK, "application/yaml", []byte(api.OpenAPI())) })
	if err := api.MountVisitor(router, n.Queue, api.VisitorOptions{User: n.Shop.Users.Identify, TrustedProxies: n.config.TrustedProxies}); err != nil {
		return err
	}
	n.Shop.Mount(router)
	n.Router = router
	return api.MountAdmin(router, n.Queue, api.AdminOptions{Key: n.config.AdminKey})
}
