package client

import "time"

// stallTimer measures how long a held client waits for an answer. It waits while its latest try is newer than all that
// were answered, whatever became of that try and of its connection.
type stallTimer struct {
	latest, answered Ticket
	// since is when the stall began, and pausedFor how much of the time from then was a pause.
	since     time.Time
	pausedFor time.Duration
	// paused is zero unless the client is.
	paused time.Time
}

func (s *stallTimer) waiting() bool { return s.latest > s.answered }

// begin begins a try.
func (s *stallTimer) begin(now time.Time) Ticket {
	if !s.waiting() {
		s.since, s.pausedFor = now, 0
	}
	s.latest++
	return s.latest
}

// answer takes an answer, and returns the stall that it ends. One that comes during a pause was awaited until then.
func (s *stallTimer) answer(now time.Time, t Ticket) (began time.Time, stall time.Duration) {
	if s.waiting() {
		began, stall = s.since, now.Sub(s.since)-s.pausedFor
	}
	s.answered, s.since, s.pausedFor = max(s.answered, t), now, 0
	return began, stall
}

func (s *stallTimer) setPaused(now time.Time, paused bool) {
	switch was := !s.paused.IsZero(); {
	case paused && !was:
		s.paused = now
	case was && !paused:
		s.pausedFor += min(now.Sub(s.paused), now.Sub(s.since))
		s.paused = time.Time{}
	}
}

func (s *stallTimer) reset() { s.answered = s.latest }
