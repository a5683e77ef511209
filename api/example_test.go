package api_test

import (
	"context"
	"log"
	"net/http"
	"os"

	"github.com/gin-gonic/gin"

	"github.com/usher/usher/api"
	"github.com/usher/usher/queue"
	"github.com/usher/usher/storage"
)

func Example() {
	stores, err := storage.Open(context.Background(), storage.Config{Redis: "redis://127.0.0.1:6379"})
	if err != nil {
		log.Fatal(err)
	}
	line, router := queue.New(stores.Queue(), queue.Options{}), gin.New()

	signedIn := func(*http.Request) (string, error) { return "", nil } // look up your session here
	if err := api.MountVisitor(router, line, api.VisitorOptions{User: signedIn}); err != nil {
		log.Fatal(err)
	}
	if err := api.MountAdmin(router, line, api.AdminOptions{Key: os.Getenv("ADMIN_KEY")}); err != nil {
		log.Fatal(err)
	}
}
