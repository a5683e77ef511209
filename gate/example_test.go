package gate_test

import (
	"fmt"
	"log"
	"net/http"

	"github.com/usher/usher/gate"
)

func ExampleRequire() {
	usher, err := gate.NewClient("http://127.0.0.1:8080", nil)
	if err != nil {
		log.Fatal(err)
	}
	http.Handle("/seats", gate.Require(usher, "sale")(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		admission, _ := gate.FromContext(r.Context())
		_, _ = fmt.Fprintf(w, "Your turn lasts until %v.", admission.ExpiresAt)
	})))
}
