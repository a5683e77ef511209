// Command remote is a shop that guards its checkout with a Usher server. It compiles in no Redis, GORM or gin.
//
//	usher serve &
//	usher room set sale
//	go run ./examples/remote &
//	curl -c jar -X POST localhost:8080/v1/rooms/sale/tickets
//	curl -b jar -X POST localhost:3000/checkout
package main

import (
	"flag"
	"fmt"
	"log"
	"net/http"
	"time"

	"github.com/usher/usher/gate"
)

const room = "sale"

func main() {
	listen := flag.String("listen", "127.0.0.1:3000", "address to listen on")
	usherURL := flag.String("usher", "http://127.0.0.1:8080", "the Usher server")
	flag.Parse()

	usher, err := gate.NewClient(*usherURL, nil)
	if err != nil {
		log.Fatal(err)
	}
	server := &http.Server{Addr: *listen, Handler: routes(usher), ReadHeaderTimeout: 5 * time.Second}
	log.Fatal(server.ListenAndServe())
}

func routes(usher *gate.Client) http.Handler {
	checkout := func(w http.ResponseWriter, r *http.Request) {
		// Take the order here. Then hand the slot to the next in line.
		if err := usher.Complete(r.Context(), room, gate.Token(r, room)); err != nil {
			log.Printf("the turn is left to expire: %v", err)
		}
		_, _ = fmt.Fprintln(w, "Thank you for your order.")
	}
	mux := http.NewServeMux()
	mux.Handle("POST /checkout", gate.Require(usher, room)(http.HandlerFunc(checkout)))
	return mux
}
