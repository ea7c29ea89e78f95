package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"
)

var errNotApproved = errors.New("not approved, so nothing was changed")

// approval is the user's consent to change things.
type approval struct {
	given bool
}

func approvalFlag(flags *flag.FlagSet) *approval {
	var a approval
	flags.BoolVar(&a.given, "auto-approve", false, "Do not ask before making changes")
	return &a
}

// possible fails before any work is done if there is nobody to ask.
func (a *approval) possible(command string) error {
	if a.given || term.IsTerminal(int(os.Stdin.Fd())) {
		return nil
	}
	return fmt.Errorf("there is no terminal on which to ask for approval: run vlab %s -auto-approve", command)
}

func (a *approval) ask(ctx context.Context, s *session, command string) error {
	if a.given {
		return nil
	}
	s.ui.Ask(command)
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // no answer is not a yes
		answer <- strings.TrimSpace(line)
	}()
	select {
	case line := <-answer:
		if line == "yes" {
			return nil
		}
	case <-ctx.Done():
	}
	return errNotApproved
}
