package gingate_test

import (
	"log"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/usher/usher/gate"
	"github.com/usher/usher/gate/gingate"
)

func ExampleRequire() {
	usher, err := gate.NewClient("http://127.0.0.1:8080", nil)
	if err != nil {
		log.Fatal(err)
	}
	gin.New().GET("/seats", gingate.Require(usher, "sale"), func(c *gin.Context) {
		admission, _ := gate.FromContext(c.Request.Context())
		c.String(http.StatusOK, "Your turn lasts until %v.", admission.ExpiresAt)
	})
}
