// Package shop is the HTTP routes for concerts, seats, reservations, payments and wallets.
package shop

import (
	"cmp"
	"math"
	"net/http"
	"strconv"

	"github.com/gin-gonic/gin"

	"github.com/usher/usher/internal/auth"
	"github.com/usher/usher/internal/problem"
	"github.com/usher/usher/internal/route"
	"github.com/usher/usher/internal/shop/booking"
	"github.com/usher/usher/internal/shop/catalog"
	"github.com/usher/usher/internal/shop/checkout"
)

// Routes serves the shop. With no Checkout, every route answers 501.
type Routes struct {
	Catalog  *catalog.Catalog
	Booking  *booking.Service
	Checkout *checkout.Checkout
	Users    *auth.Users
	AdminKey *auth.AdminKey
}

// Mount adds the routes.
func (r *Routes) Mount(router gin.IRouter) {
	enabled := route.Handle(r.requireEnabled)
	public, reads := router.Group("/v1", enabled), []string{http.MethodGet, http.MethodHead}
	public.Match(reads, "/concerts", route.Handle(r.listConcerts))
	public.Match(reads, "/concerts/featured", route.Handle(r.listFeatured))
	public.Match(reads, "/concerts/popular", route.Handle(r.listPopular))
	public.Match(reads, "/concerts/:id", route.Handle(r.getConcert))

	private := public.Group("", route.NoStore)
	private.GET("/shows/:id/seats", route.Handle(r.listSeats))
	private.POST("/reservations", r.signedIn(r.reserve))
	private.GET("/reservations", r.signedIn(r.listReservations))
	private.DELETE("/reservations/:id", r.signedIn(r.cancel))
	private.POST("/payments", r.signedIn(r.pay))
	private.GET("/wallet", r.signedIn(r.getWallet))

	admin := router.Group("/v1/admin", route.Admin(r.AdminKey), enabled)
	admin.POST("/concerts", route.Handle(r.createConcert))
	admin.PATCH("/concerts/:id", route.Handle(r.editConcert))
	admin.POST("/wallets/:user/credits", route.Handle(r.credit))
}

func (r *Routes) requireEnabled(*gin.Context) error {
	if r.Checkout == nil {
		return problem.New(problem.BookingDisabled,
			"booking needs a database that all nodes share: with --redis, also start usher serve with --db")
	}
	return nil
}

func (r *Routes) signedIn(handler func(c *gin.Context, user string) error) gin.HandlerFunc {
	return route.Handle(func(c *gin.Context) error {
		user, err := r.Users.Require(c.Request)
		if err != nil {
			return err
		}
		return handler(c, user)
	})
}

func pathID(c *gin.Context) (int64, error) { return number("id", c.Param("id"), 0, math.MaxInt64) }

func paging(c *gin.Context) (after int64, limit int, err error) {
	if after, err = number("after", cmp.Or(c.Query("after"), "0"), 0, math.MaxInt64); err != nil {
		return 0, 0, err
	}
	limit, err = limitOr(c, catalog.DefaultPageSize)
	return after, limit, err
}

func limitOr(c *gin.Context, fallback int) (int, error) {
	limit, err := number("limit", cmp.Or(c.Query("limit"), strconv.Itoa(fallback)), 1, 100)
	return int(limit), err
}

func number(field, text string, least, most int64) (int64, error) {
	value, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, problem.Invalid(field, "must be a whole number; got %q", problem.Excerpt(text))
	}
	return value, problem.InRange(field, value, least, most)
}
