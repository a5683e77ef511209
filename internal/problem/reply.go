package problem

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
)

// NoStore is the Cache-Control of every reply that depends on a token, a user or a key.
const NoStore = "private, no-store"

type reply struct {
	Title  string `json:"title"`
	Status int    `json:"status"`
	Code   Code   `json:"code"`
	Detail string `json:"detail"`
	Field  string `json:"field,omitempty"`
}

// Write sends err as application/problem+json. The text of an error that is not a refusal stays private.
func Write(w http.ResponseWriter, err error) {
	refusal, ok := errors.AsType[*Error](err)
	switch {
	case ok:
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		refusal = New(Unavailable, "the request ended before its answer was ready")
	default:
		refusal = New(Internal, "something went wrong; the server's log has the cause")
	}
	status := refusal.Code.Status()
	header := w.Header()
	header.Set("Content-Type", "application/problem+json")
	header.Set("Cache-Control", NoStore)
	switch status {
	case http.StatusServiceUnavailable:
		header.Set("Retry-After", strconv.Itoa(retryAfter(refusal.Code)))
	case http.StatusUnauthorized:
		header.Set("WWW-Authenticate", challenge(refusal.Code))
	}
	w.WriteHeader(status)
	// A failed write means that the client has gone.
	_ = json.NewEncoder(w).Encode(reply{http.StatusText(status), status, refusal.Code, refusal.Detail, refusal.Field})
}

// retryAfter is spread, so that a refused crowd does not come back in one second.
func retryAfter(code Code) int {
	if code == RoomFull {
		return 15 + rand.IntN(30)
	}
	return 1 + rand.IntN(4)
}

func challenge(code Code) string {
	if code == TicketRequired {
		return "Queue-Token"
	}
	return "Bearer"
}

// Read turns an error reply from a Usher server back into its refusal.
func Read(response *http.Response) error {
	var body reply
	err := json.NewDecoder(io.LimitReader(response.Body, 64<<10)).Decode(&body)
	if err != nil || body.Code == "" {
		return Unreachable("Usher", fmt.Errorf("%s answered %s, which is not a reply of Usher's",
			response.Request.URL.Host, response.Status))
	}
	return &Error{Code: body.Code, Detail: body.Detail, Field: body.Field}
}
