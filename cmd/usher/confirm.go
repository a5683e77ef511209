package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/usher/usher/internal/client"
)

type confirmation struct {
	Yes bool `short:"y" help:"Do not ask first."`
}

var errDeclined = errors.New("nothing was done")

// confirmLoss asks a person at a terminal before visitors lose their places. Scripts are not asked.
func (c confirmation) confirmLoss(ctx context.Context, admin client.Admin, verb, name string) error {
	if c.Yes || !atTerminal() {
		return nil
	}
	room, err := admin.Room(ctx, name)
	if err != nil {
		return err
	}
	stats := room.Stats
	return ask(ctx, fmt.Sprintf("%s %s, with %d in line and %d active?", verb, name, stats.Waiting+stats.Parked, stats.Active))
}

func atTerminal() bool { return term.IsTerminal(int(os.Stdin.Fd())) }

func ask(ctx context.Context, question string) error {
	fmt.Fprintf(os.Stderr, "%s [y/N] ", question)
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // The end of input is a no.
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			return nil
		}
	case <-ctx.Done():
	}
	return errDeclined
}
