package queue

import "github.com/usher/usher/internal/wire"

// Duration is a time.Duration that JSON spells as a string such as "5m" or "1m30s". Convert to and from it freely.
type Duration = wire.Duration
