package store

import (
	"regexp"
	"time"

	"github.com/usher/usher/internal/problem"
)

var roomName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,62}$`)

// CheckRoomName refuses a name that no room can have.
func CheckRoomName(name string) error {
	if !roomName.MatchString(name) {
		return problem.Invalid("room", "must be 1 to 63 of a-z, 0-9, _ and -, starting with a letter or digit; got %q",
			problem.Excerpt(name))
	}
	return nil
}

// Rules are the part of a room's settings that engines enforce.
type Rules struct {
	// RatePerMinute is 0 whenever nobody may be admitted, whatever the reason.
	RatePerMinute int64
	// CreditCap is the burst, in units of AdmissionCost.
	CreditCap int64
	MaxActive int64
	ActiveTTL time.Duration
	// MaxActiveTTL is 0 if checks do not renew a turn.
	MaxActiveTTL time.Duration
	AbsentAfter  time.Duration
	KeepPlaceFor time.Duration
	MaxWaiting   int64
}

// RoomChange is a compare-and-set of a room's settings.
type RoomChange struct {
	// Replaces is the version that must be current, or "" if the room must not exist.
	Replaces string
	// Version is random, so that a repeat can recognise its own work and a recreated room never reuses one.
	Version  string
	Settings []byte
	Rules    Rules
}

// Room is a snapshot of a room.
type Room struct {
	Version string
	// Settings is the operator's JSON, which engines do not read.
	Settings []byte
	Now      time.Time
	// Credit is the unspent rate, in units of AdmissionCost.
	Credit                  int64
	Waiting, Parked, Active int64
	Totals                  Totals
}

// Totals count what has happened in a room since it was created.
type Totals struct {
	Joined   int64
	Admitted int64
	// Skipped tickets were absent at the head; Returned ones came back from parking.
	Skipped  int64
	Returned int64
	// Withdrawn tickets ended while they were waiting.
	Withdrawn int64
	// Released turns have given up their slot, after SlotMillis in all.
	Released   int64
	SlotMillis int64
	// WaitMillis sums the time from join to admission.
	WaitMillis int64

	Completed, Expired, Revoked, Departed, Abandoned int64
}
