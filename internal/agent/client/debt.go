package client

import "time"

// debt measures how long a held client is owed an answer. It is owed one while its latest try is newer than all that
// were answered, whatever became of that try and of its connection.
type debt struct {
	latest, answered Ticket
	// since is when the stall began, and excused how much of the time from then was a pause.
	since   time.Time
	excused time.Duration
	// paused is zero unless the client is.
	paused time.Time
}

func (d *debt) owed() bool { return d.latest > d.answered }

// incur begins a try.
func (d *debt) incur(now time.Time) Ticket {
	if !d.owed() {
		d.since, d.excused = now, 0
	}
	d.latest++
	return d.latest
}

// pay takes an answer, and returns the stall that it ends. One that comes during a pause was awaited until then.
func (d *debt) pay(now time.Time, t Ticket) (began time.Time, stall time.Duration) {
	if d.owed() {
		began, stall = d.since, now.Sub(d.since)-d.excused
	}
	d.answered, d.since, d.excused = max(d.answered, t), now, 0
	return began, stall
}

func (d *debt) setPaused(now time.Time, paused bool) {
	switch was := !d.paused.IsZero(); {
	case paused && !was:
		d.paused = now
	case was && !paused:
		d.excused += min(now.Sub(d.paused), now.Sub(d.since))
		d.paused = time.Time{}
	}
}

func (d *debt) forgive() { d.answered = d.latest }
