// Package route is the glue between gin and handlers that return errors.
package route

import (
	"github.com/gin-gonic/gin"

	"github.com/usher/usher/internal/auth"
	"github.com/usher/usher/internal/problem"
)

// Handle adapts a handler or middleware. Its error is sent as a problem, and ends the request.
func Handle(handler func(c *gin.Context) error) gin.HandlerFunc {
	return func(c *gin.Context) {
		if err := handler(c); err != nil {
			_ = c.Error(err) // for whatever logs the request
			problem.Write(c.Writer, err)
			c.Abort()
		}
	}
}

// Bind decodes the request's JSON body.
func Bind[T any](c *gin.Context, target *T) error {
	body, err := problem.Body(c.Writer, c.Request)
	if err != nil {
		return err
	}
	return problem.Decode(body, target)
}

// NoStore keeps replies out of caches.
func NoStore(c *gin.Context) { c.Header("Cache-Control", problem.NoStore) }

// Admin passes only requests that bear the admin key.
func Admin(key *auth.AdminKey) gin.HandlerFunc {
	return Handle(func(c *gin.Context) error {
		NoStore(c)
		return key.Verify(c.Request)
	})
}

// Reply sends a value as JSON, unless it came with an error.
func Reply[T any](c *gin.Context, status int, value T, err error) error {
	if err == nil {
		c.JSON(status, value)
	}
	return err
}
