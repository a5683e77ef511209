package queue

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/usher/usher/scheduler"
)

// Jobs are the activation and the expiry sweep. Run them on every node: without them the line does not move.
func (s *Service) Jobs() []scheduler.Job {
	return []scheduler.Job{
		{Name: "activation", Every: time.Second, Run: s.activate},
		{Name: "expiry sweep", Every: time.Second, Run: s.sweep},
	}
}

func (s *Service) activate(ctx context.Context) error {
	return s.passOverRooms(ctx, func(ctx context.Context, room string) (bool, error) {
		more, err := s.engine.Admit(ctx, room)
		if err == nil && !more {
			// The forecast follows the room through these looks.
			_, err = s.inspect(ctx, room)
		}
		return more, err
	})
}

func (s *Service) sweep(ctx context.Context) error { return s.passOverRooms(ctx, s.engine.Sweep) }

// passOverRooms repeats a pass in each room until none has more to do. Rooms take turns, and while one keeps the job
// busy, all of them get a fresh turn each second. A failing room does not hold up the others.
func (s *Service) passOverRooms(ctx context.Context, pass func(context.Context, string) (bool, error)) error {
	var pending []string
	var listed time.Time
	var failure error
	for {
		if time.Since(listed) >= time.Second {
			names, err := s.engine.RoomNames(ctx)
			if err != nil {
				return err
			}
			s.forgetOthers(names)
			pending, listed = names, time.Now()
		}
		var unfinished []string
		for _, room := range pending {
			if more, err := pass(ctx, room); err != nil && !errors.Is(err, ErrRoomNotFound) {
				failure = fmt.Errorf("room %s: %w", room, err)
			} else if more {
				unfinished = append(unfinished, room)
			}
		}
		if pending = unfinished; len(pending) == 0 {
			return failure
		}
	}
}
