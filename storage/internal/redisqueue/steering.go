package redisqueue

import (
	"context"

	"github.com/usher/usher/internal/store"
)

// Steer implements store.Store.
func (e *Engine) Steer(ctx context.Context, room string, change store.SteeringChange) (bool, error) {
	next := change.Steering
	return e.runForFlag(ctx, steerScript, room,
		append(e.arguments(6), change.Version, change.Replaces, next.Notes, next.Rate, next.Reason, change.CreditCap))
}

// ExchangeReports implements store.Store.
func (e *Engine) ExchangeReports(ctx context.Context, room, node string, report []byte) ([][]byte, error) {
	cmd, err := e.run(ctx, exchangeReportsScript, room, append(e.arguments(2), node, report))
	if err != nil {
		return nil, err
	}
	texts, err := cmd.StringSlice()
	others := make([][]byte, len(texts))
	for i, text := range texts {
		others[i] = []byte(text)
	}
	return others, err
}
