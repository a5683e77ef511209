// Package gingate is package gate's middleware for gin.
package gingate

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/usher/usher/gate"
)

// Require is gate.Require as gin middleware. Later handlers get the admission from
// gate.FromContext(c.Request.Context()).
func Require(checker gate.Checker, room string) gin.HandlerFunc {
	guard := gate.Require(checker, room)
	return func(c *gin.Context) {
		passed := false
		guard(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			c.Request, passed = r, true
		})).ServeHTTP(c.Writer, c.Request)
		if !passed {
			c.Abort()
		}
	}
}
