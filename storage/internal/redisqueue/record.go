package redisqueue

import (
	"encoding/binary"
	"math"
	"slices"
	"time"

	"github.com/usher/usher/internal/store"
)

// Offsets in a record, which lua/shared/ticket.lua packs. An anonymous one is 23 bytes. Up to 28 cost Redis the same
// allocation; more would take a waiter past 240 bytes.
const (
	stateAt  = 0
	reasonAt = 2
	scoreAt  = 3
	joinedAt = 11
	sinceAt  = 17
	userAt   = 23
)

func parseResults(reply []any) []store.Result {
	version, _ := reply[0].(string)
	now, _ := reply[1].(int64)
	stock, _ := reply[2].(int64)
	results := make([]store.Result, 0, len(reply)/3)
	for answer := range slices.Chunk(reply[3:], 3) {
		outcome, _ := answer[0].(int64)
		packed, _ := answer[1].(string)
		number, _ := answer[2].(int64)
		result := store.Result{Outcome: store.Outcome(outcome), RoomVersion: version, Now: time.UnixMilli(now), Stock: stock}
		if packed != "" {
			result.Ticket = parseTicket([]byte(packed), number)
		} else if result.Outcome == store.TooOften {
			result.RetryAt = time.UnixMilli(number)
		}
		results = append(results, result)
	}
	return results
}

func parseTicket(packed []byte, expiryOrPosition int64) store.Ticket {
	var t store.Ticket
	record := packed[copy(t.Token[:], packed):]
	t.State = store.State(record[stateAt])
	t.Reason = store.Reason(record[reasonAt])
	t.Score = int64(math.Float64frombits(binary.BigEndian.Uint64(record[scoreAt:])))
	t.JoinedAt = time.UnixMilli(uint48(record[joinedAt:]))
	t.Since = time.UnixMilli(uint48(record[sinceAt:]))
	t.User = string(record[userAt:])
	if t.State.Active() {
		t.ExpiresAt = time.UnixMilli(expiryOrPosition)
	} else {
		t.Position = expiryOrPosition
	}
	return t
}

func uint48(b []byte) int64 {
	return int64(binary.BigEndian.Uint16(b))<<32 | int64(binary.BigEndian.Uint32(b[2:]))
}
