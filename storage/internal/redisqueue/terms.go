package redisqueue

import (
	"encoding/binary"
	"math"

	"github.com/usher/usher/internal/store"
)

// packTerms writes what lua/shared/terms.lua parses.
func packTerms(join *store.Join) string {
	creates := "a"
	if join.FindOnly {
		creates = "n"
	} else if join.AtOnce {
		creates = "o"
	}
	if join.DrawScore == 0 && join.Invite == "" && join.Proof == "" && join.Address == "" {
		return creates
	}
	packed := append(make([]byte, 0, 64), creates...)
	for _, number := range []int64{join.DrawScore, join.ProofExpires.UnixMilli()} {
		packed = binary.BigEndian.AppendUint64(packed, math.Float64bits(float64(number)))
	}
	for _, text := range []string{join.Invite, join.Proof, join.Address} {
		packed = append(append(packed, byte(len(text))), text...)
	}
	return string(packed)
}
