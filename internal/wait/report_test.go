package wait_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"vlab/internal/wait"
)

// reports returns what is said of some waits, each with its second.
func reports(t *testing.T, waits func(ctx context.Context, elapsed func() time.Duration)) (said []string) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		ctx, stop := wait.Report(t.Context(), func(text string) { said = append(said, fmt.Sprintf("%d %s", time.Since(began)/time.Second, text)) })
		waits(ctx, func() time.Duration { return time.Since(began) })
		time.Sleep(time.Second)
		stop()
	})
	return said
}

func TestALongWaitIsReportedAndSoIsEachNewReason(t *testing.T) {
	got := reports(t, func(ctx context.Context, elapsed func() time.Duration) {
		_ = wait.Until(ctx, time.Minute, "rest", func() error {
			switch {
			case elapsed() < 10*time.Second+time.Millisecond:
				return errors.New("a node is not ready")
			case elapsed() < 40*time.Second+time.Millisecond:
				return wait.Awaiting("the pod to go", errors.New("it was there"))
			}
			return nil
		})
	})
	if want := []string{"3 waiting for rest: a node is not ready", "10 waiting for the pod to go", "40 "}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestShortWaitsAndPlainSleepsAreSilent(t *testing.T) {
	got := reports(t, func(ctx context.Context, _ func() time.Duration) {
		for range 10 {
			_, _ = wait.Watch(ctx, 2*time.Second, func() error { return errors.New("not yet") })
		}
		_ = wait.Sleep(ctx, time.Minute)
	})
	if got != nil {
		t.Errorf("got %q", got)
	}
}

func TestAFlickeringOrCountingReasonDoesNotFlood(t *testing.T) {
	for name, reason := range map[string]func(time.Duration) string{
		"flickering": func(d time.Duration) string {
			return []string{"refused", "timeout", "reset"}[d/(70*time.Millisecond)%3]
		},
		"counting": func(d time.Duration) string { return fmt.Sprint("silent for ", d.Milliseconds()) },
	} {
		got := reports(t, func(ctx context.Context, elapsed func() time.Duration) {
			_, _ = wait.Watch(wait.For(ctx, "clients"), time.Minute, func() error { return errors.New(reason(elapsed())) })
		})
		if len(got) < 3 || len(got) > 8 {
			t.Errorf("a minute of a %s reason gives %q", name, got)
		}
	}
}

func TestTheInnerWaitIsReportedWhileItLasts(t *testing.T) {
	got := reports(t, func(ctx context.Context, _ func() time.Duration) {
		defer wait.Begin(ctx, "the boot").End()
		time.Sleep(5100 * time.Millisecond)
		_ = wait.Hold(ctx, 10*time.Second, "the disk")
		time.Sleep(5 * time.Second)
	})
	if want := []string{"3 waiting for the boot", "8 waiting for the disk", "15 waiting for the boot", "20 "}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAwaitingLeavesTheErrorAsItIs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		err := wait.Until(t.Context(), time.Second, "rest", func() error { return wait.Awaiting("the pod to go", errors.New("it was there")) })
		if want := "waited 1s for rest: it was there"; err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	})
}
