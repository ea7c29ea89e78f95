// Package wait waits for conditions, always with a deadline, and says what a long wait is for.
package wait

import (
	"context"
	"errors"
	"fmt"
	"time"

	"vlab/internal/phrase"
)

// Conditions read what watches have put in memory, so looking often costs next to nothing.
const tick = 20 * time.Millisecond

// Timeout is the error of a wait whose time ran out.
type Timeout struct {
	What  string
	After time.Duration
	// Unmet is the condition's last answer.
	Unmet error
}

func (t *Timeout) Error() string {
	return fmt.Sprintf("waited %s for %s: %s", phrase.About(t.After), t.What, t.Unmet)
}

type hopeless struct{ error }

// Hopeless marks a condition's error as one that waiting will not mend.
func Hopeless(err error) error { return hopeless{err} }

// Until returns nil as soon as condition does. Until then the condition says what is missing.
func Until(ctx context.Context, limit time.Duration, what string, condition func() error) error {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	pending := Begin(ctx, what)
	defer pending.End()
	for deadline := time.Now().Add(limit); ; {
		unmet := condition()
		if h, ok := errors.AsType[hopeless](unmet); ok {
			return h.error
		}
		if unmet == nil {
			return nil
		}
		if pending.Lacks(unmet); time.Now().After(deadline) {
			return &Timeout{what, limit, unmet}
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-ticker.C:
		}
	}
}

// Watch is a wait whose time may run out, and then unmet says what was missing. [For] gives it a name.
func Watch(ctx context.Context, limit time.Duration, over func() error) (unmet, err error) {
	err = Until(ctx, limit, "", over)
	if timeout, ok := errors.AsType[*Timeout](err); ok {
		return timeout.Unmet, nil
	}
	return nil, err
}

// Poll is [Until] for a condition that costs requests, and so is asked less often.
func Poll(ctx context.Context, limit time.Duration, what string, condition func() error) error {
	const pause = 250 * time.Millisecond
	var next time.Time
	var unmet error
	return Until(ctx, limit, what, func() error {
		if time.Now().After(next) {
			unmet = condition()
			next = time.Now().Add(pause)
		}
		return unmet
	})
}

// Sleep lets time pass where the time itself is the point, as in a fault's hold.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}

// Hold is [Sleep] for a time of which the user should know what it is for.
func Hold(ctx context.Context, d time.Duration, what string) error {
	defer Begin(ctx, what).End()
	return Sleep(ctx, d)
}
