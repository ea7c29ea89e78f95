package timeline

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"vlab/internal/agent"
	"vlab/internal/phrase"
)

// mostStretches limits a client's spans. It is about as many as a chart can tell apart.
const mostStretches = 200

// client gathers requests into stretches. A long streak of one fate is a stretch of its own, and the short ones between
// two of those are folded into one with a failure rate.
type client struct {
	// settle is the time without a failure that counts as recovery.
	settle       time.Duration
	stretches    []stretch
	streak       stretch
	stalls, ends []Span
}

// fate ranks how requests fared.
type fate int

const (
	served fate = iota
	retried
	someFailed
	allFailed
)

// stretch lasts from its first request to the first of the next stretch.
type stretch struct {
	from, to time.Duration
	// succeeded includes those that were retried.
	succeeded, retried, failures int
	outcomes                     map[agent.Outcome]int
	// flicker is set if it is made of short streaks.
	flicker bool
}

func (s stretch) requests() int { return s.succeeded + s.failures }

func (s stretch) fate() fate {
	switch {
	case s.succeeded == 0:
		return allFailed
	case s.failures > 0:
		return someFailed
	case s.retried > 0:
		return retried
	}
	return served
}

func (s *stretch) join(other stretch) {
	s.from, s.to = min(s.from, other.from), max(s.to, other.to)
	s.succeeded, s.retried, s.failures = s.succeeded+other.succeeded, s.retried+other.retried, s.failures+other.failures
	for outcome, n := range other.outcomes {
		s.outcomes[outcome] += n
	}
}

func (c *client) see(at time.Duration, r agent.Request) {
	one := stretch{from: at, to: at, succeeded: 1, retried: min(len(r.Retried), 1)}
	if r.Outcome != agent.OK {
		one = stretch{from: at, to: at, failures: 1, outcomes: map[agent.Outcome]int{r.Outcome: 1}}
	}
	if c.streak.to = at; c.streak.requests() == 0 || c.streak.fate() != one.fate() {
		c.endStreak()
		c.streak = stretch{from: at, outcomes: map[agent.Outcome]int{}}
	}
	c.streak.join(one)
}

func (c *client) endStreak() {
	// In a partial loss, chance seldom gives so many failures in a row.
	const least, shortest = 10, time.Second
	s, last := c.streak, len(c.stretches)-1
	switch c.streak = (stretch{}); {
	case s.requests() == 0:
		return
	case s.fate() == served:
		s.flicker = last >= 0 && s.to-s.from < c.settle
	default:
		s.flicker = s.requests() < least || s.to-s.from < shortest
	}
	if last >= 0 && s.flicker && c.stretches[last].flicker {
		c.stretches[last].join(s)
		return
	}
	if c.stretches = append(c.stretches, s); len(c.stretches) > mostStretches {
		c.joinShortest()
	}
}

// joinShortest joins the two neighbours that are the shortest together. The counts stay, so no failure is hidden.
func (c *client) joinShortest() {
	pair := func(i int) time.Duration { return c.stretches[i+1].to - c.stretches[i].from }
	shortest := 0
	for i := range len(c.stretches) - 1 {
		if pair(i) < pair(shortest) {
			shortest = i
		}
	}
	c.stretches[shortest].join(c.stretches[shortest+1])
	c.stretches = slices.Delete(c.stretches, shortest+1, shortest+2)
}

// finish ends the last streak. Only the end of the run has cut it short, so successes stay apart from the failures before.
func (c *client) finish() {
	c.settle = 0
	c.endStreak()
}

func (s stretch) span() Span {
	return Span{
		From: s.from, To: s.to, Label: s.String(),
		Failed: s.failures > 0, Retried: s.fate() == retried, Share: float64(s.failures) / float64(s.requests()),
	}
}

func (s stretch) entry(from string) Entry {
	kinds := map[fate]Kind{served: Success, retried: Retried, someFailed: Failure, allFailed: Failure}
	return Entry{At: s.from, For: s.to - s.from, Kind: kinds[s.fate()], From: from, Text: fmt.Sprintf("%s, for %.3fs", s, (s.to - s.from).Seconds())}
}

func (s stretch) String() string {
	switch succeeded := phrase.Count(s.succeeded, "request") + " succeeded"; {
	case s.fate() == served:
		return succeeded
	case s.fate() == retried && s.retried == s.succeeded:
		return succeeded + " when retried"
	case s.fate() == retried:
		return fmt.Sprintf("%s, %d of them when retried", succeeded, s.retried)
	}
	var outcomes []string
	for _, outcome := range slices.Sorted(maps.Keys(s.outcomes)) {
		if outcomes = append(outcomes, string(outcome)); len(s.outcomes) > 1 {
			outcomes[len(outcomes)-1] += fmt.Sprintf(" %d", s.outcomes[outcome])
		}
	}
	text := fmt.Sprintf("%s failed (%s)", phrase.Count(s.requests(), "request"), strings.Join(outcomes, ", "))
	if s.retried > 0 {
		text += fmt.Sprintf(", and %d succeeded when retried", s.retried)
	}
	if s.succeeded > 0 {
		return phrase.Percent(s.failures, s.requests()) + " of " + text
	}
	return text
}
