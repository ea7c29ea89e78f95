package daemon

import (
	"syscall"
	"time"
	"unsafe"

	"vlab/internal/agent"
)

// clock reads CLOCK_MONOTONIC. Go uses that clock too but hides its value, so one system call
// finds the offset.
type clock struct {
	base   time.Time
	atBase agent.Time
}

func newClock() clock {
	const monotonic, tries = 1, 10
	var best clock
	narrowest := time.Hour
	// The process may be preempted between the two readings: keep the closest pair.
	for range tries {
		var ts syscall.Timespec
		before := time.Now()
		_, _, _ = syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, monotonic, uintptr(unsafe.Pointer(&ts)), 0)
		if gap := time.Since(before); gap < narrowest {
			best, narrowest = clock{before, agent.Time(ts.Nano())}, gap
		}
	}
	return best
}

func (c clock) now() agent.Time           { return c.at(time.Now()) }
func (c clock) at(t time.Time) agent.Time { return c.atBase.Add(t.Sub(c.base)) }

// ofWall returns a conversion from times of day, which holds until somebody sets the clock.
func (c clock) ofWall() func(time.Time) agent.Time {
	now := time.Now()
	return func(wall time.Time) agent.Time { return c.at(now).Add(wall.Sub(now.Round(0))) }
}
