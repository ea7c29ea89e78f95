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

// client gathers requests into stretches that fared alike. When they get too many, the worse swallow the shortest
// better ones between them, so that no failure is ever hidden.
type client struct {
	stretches    []stretch
	stalls, ends []Span
}

// fate ranks how requests fared.
type fate int

const (
	served fate = iota
	retried
	failed
)

// stretch lasts from its first request to the first of the next stretch.
type stretch struct {
	from, to time.Duration
	// fate is the worst of its requests'.
	fate fate
	// succeeded includes those that were retried.
	succeeded, retried int
	failed             map[agent.Outcome]int
}

func fateOf(r agent.Request) fate {
	switch {
	case r.Outcome != agent.OK:
		return failed
	case len(r.Retried) > 0:
		return retried
	}
	return served
}

func (c *client) see(at time.Duration, r agent.Request) {
	fate, n := fateOf(r), len(c.stretches)
	if n > 0 {
		c.stretches[n-1].to = at
	}
	if n == 0 || fate != c.stretches[n-1].fate {
		c.stretches = append(c.stretches, stretch{from: at, to: at, fate: fate, failed: map[agent.Outcome]int{}})
	}
	switch last := &c.stretches[len(c.stretches)-1]; fate {
	case failed:
		last.failed[r.Outcome]++
	case retried:
		last.retried++
		last.succeeded++
	case served:
		last.succeeded++
	}
	if len(c.stretches) > mostStretches {
		c.swallow()
	}
}

// swallow joins the shortest stretch that lies between two worse ones with those. There is one, because neighbours differ.
func (c *client) swallow() {
	shortest := 0
	for i := 1; i < len(c.stretches)-1; i++ {
		s, best := c.stretches[i], c.stretches[shortest]
		if s.fate < min(c.stretches[i-1].fate, c.stretches[i+1].fate) && (shortest == 0 || s.to-s.from < best.to-best.from) {
			shortest = i
		}
	}
	joined := shortest - 1
	c.joinNext(joined)
	c.joinNext(joined)
	for _, i := range []int{joined, joined - 1} {
		if i >= 0 && i+1 < len(c.stretches) && c.stretches[i].fate == c.stretches[i+1].fate {
			c.joinNext(i)
		}
	}
}

func (c *client) joinNext(i int) {
	s, next := &c.stretches[i], c.stretches[i+1]
	s.to, s.fate = next.to, max(s.fate, next.fate)
	s.succeeded += next.succeeded
	s.retried += next.retried
	for outcome, n := range next.failed {
		s.failed[outcome] += n
	}
	c.stretches = slices.Delete(c.stretches, i+1, i+2)
}

func (c *client) spans() []Span {
	spans := make([]Span, len(c.stretches))
	for i, s := range c.stretches {
		spans[i] = Span{From: s.from, To: s.to, Label: s.String(), Failed: s.fate == failed, Retried: s.fate == retried}
	}
	return spans
}

func (s stretch) String() string {
	switch succeeded := phrase.Count(s.succeeded, "request") + " succeeded"; {
	case s.fate == served:
		return succeeded
	case s.fate == retried && s.retried == s.succeeded:
		return succeeded + " when retried"
	case s.fate == retried:
		return fmt.Sprintf("%s, %d of them when retried", succeeded, s.retried)
	}
	var failures int
	var outcomes []string
	for _, outcome := range slices.Sorted(maps.Keys(s.failed)) {
		failures += s.failed[outcome]
		if outcomes = append(outcomes, string(outcome)); len(s.failed) > 1 {
			outcomes[len(outcomes)-1] += fmt.Sprintf(" %d", s.failed[outcome])
		}
	}
	text := fmt.Sprintf("%s failed (%s)", phrase.Count(failures+s.succeeded, "request"), strings.Join(outcomes, ", "))
	if s.retried > 0 {
		text += fmt.Sprintf(", and %d succeeded when retried", s.retried)
	}
	if s.succeeded > 0 {
		return fmt.Sprintf("%d of %s", failures, text)
	}
	return text
}
