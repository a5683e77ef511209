package demo

import "fmt"

// Guide tells a newcomer how to take part in the sale at the URL.
func (s *Sale) Guide(url, adminKey string) string {
	return fmt.Sprintf(`Usher's demo is running at %[1]s
About %[2]d fans are waiting in the room %[3]q, which admits %[4]d a minute. In another terminal:

  export USHER_SERVER=%[1]s USHER_ADMIN_KEY=%[5]s
  ME='Authorization: Bearer %[6]s'

  # Join the line.
  TICKET="X-Queue-Token: $(curl -s -X POST -H "$ME" $USHER_SERVER/v1/rooms/%[3]s/tickets | cut -d'"' -f4)"

  # Ask for your place until the state is "active". Until then, seats are refused.
  curl -H "$TICKET" $USHER_SERVER/v1/rooms/%[3]s/ticket
  curl -H "$TICKET" "$USHER_SERVER/v1/shows/%[7]d/seats?section=Front"

  # Hold a seat and pay for it.
  HOLD=$(curl -s -H "$TICKET" -H "$ME" -d '{"seat_ids": [%[8]d]}' $USHER_SERVER/v1/reservations | cut -d, -f1 | cut -d: -f2)
  curl -H "$TICKET" -H "$ME" -H 'Idempotency-Key: first' -d "{\"reservation_id\": $HOLD}" $USHER_SERVER/v1/payments

  # Be the operator. From a checkout, usher is: go run ./cmd/usher
  usher room set %[3]s --rate-per-minute 600
  usher room watch %[3]s

Ctrl-C ends the demo and deletes its data.
`, url, crowdSize, Room, ratePerMinute, adminKey, s.UserToken, s.ShowID, s.SeatID)
}
