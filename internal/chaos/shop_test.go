package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/usher/usher/internal/auth"
	"github.com/usher/usher/internal/problem"
	"github.com/usher/usher/internal/shop/booking"
	"github.com/usher/usher/queue"
)

const seats, price, allowance = 10_000, 2499, 10_000

// shop is the buyers' side of a sale.
type shop struct {
	http     *http.Client
	payments atomic.Int64

	mu sync.Mutex
	// buyers are by token.
	buyers map[string]*buyer
}

// buyer is what one visitor has asked for and been told.
type buyer struct {
	user     string
	credited bool
	// seats are those of the reservation.
	seats       [2]int64
	reservation booking.Reservation
	// unanswered means that a payment was sent, and may or may not have been made.
	unanswered bool
	payment    booking.Payment
}

func (s *shop) buyerWith(token string) *buyer {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.buyers[token] == nil {
		s.buyers[token] = &buyer{user: fmt.Sprint("buyer-", len(s.buyers))}
	}
	return s.buyers[token]
}

// purchase fills a wallet, holds two seats and pays. Called again after a failure, it repeats the step that failed.
func (s *shop) purchase(ctx context.Context, token string) error {
	b := s.buyerWith(token)
	jwt, err := auth.NewUsers(secret).Sign(b.user, time.Now().Add(24*time.Hour))
	if err == nil && !b.credited {
		err = s.call(ctx, request{
			method: http.MethodPost, path: "/v1/admin/wallets/" + b.user + "/credits", bearer: adminKey, key: "allowance",
			body: fmt.Sprintf(`{"amount": %d}`, allowance),
		}, new(json.RawMessage))
		b.credited = err == nil
	}
	for spread := int64(8); err == nil && b.reservation.ID == 0; spread *= 2 {
		// Everyone wants the best seats that are left, so that they collide.
		first := 1 + (2*s.payments.Load()+rand.Int64N(spread))%(seats-1)
		b.seats = [2]int64{first, first + 1}
		err = s.call(ctx, request{
			method: http.MethodPost, path: "/v1/reservations", bearer: jwt, token: token, body: fmt.Sprintf(`{"seat_ids": [%d, %d]}`, first, first+1),
		}, &b.reservation)
		if problem.CodeOf(err) == problem.SeatTaken {
			err = nil
		}
	}
	if err == nil {
		err = s.call(ctx, request{
			method: http.MethodPost, path: "/v1/payments", bearer: jwt, token: token, key: "the purchase",
			body: fmt.Sprintf(`{"reservation_id": %d}`, b.reservation.ID),
		}, &b.payment)
		b.unanswered = problem.CodeOf(err) == problem.Unavailable
	}
	if err == nil {
		s.payments.Add(1)
	} else if code := problem.CodeOf(err); code == problem.NotAdmitted || code == problem.TicketRequired {
		return queue.ErrNotActive
	}
	return err
}

type request struct{ method, path, bearer, token, key, body string }

func (s *shop) call(ctx context.Context, r request, reply any) error {
	req, err := http.NewRequestWithContext(ctx, r.method, "http://usher"+r.path, strings.NewReader(r.body))
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+r.bearer)
	req.Header.Set("X-Queue-Token", r.token)
	req.Header.Set("Idempotency-Key", r.key)
	response, err := s.http.Do(req)
	if err != nil {
		return problem.Unreachable("Usher", err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode >= http.StatusMultipleChoices {
		return problem.Read(response)
	}
	if err := json.NewDecoder(response.Body).Decode(reply); err != nil {
		return problem.Unreachable("Usher", err)
	}
	return nil
}
