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

// client gathers requests into stretches, of successes and of failures in turn. When they get too
// many, the failures swallow the shortest successes between them, so that no failure is ever hidden.
type client struct {
	stretches []stretch
}

// stretch lasts from its first request to the first of the next stretch.
type stretch struct {
	from, to  time.Duration
	succeeded int
	// failed is nil for a stretch of successes.
	failed map[agent.Outcome]int
}

func (c *client) see(at time.Duration, outcome agent.Outcome) {
	failed, n := outcome != agent.OK, len(c.stretches)
	if n > 0 {
		c.stretches[n-1].to = at
	}
	if n == 0 || failed != (c.stretches[n-1].failed != nil) {
		c.stretches = append(c.stretches, stretch{from: at, to: at})
	}
	switch last := &c.stretches[len(c.stretches)-1]; {
	case !failed:
		last.succeeded++
	case last.failed == nil:
		last.failed = map[agent.Outcome]int{outcome: 1}
	default:
		last.failed[outcome]++
	}
	if len(c.stretches) > mostStretches {
		c.swallow()
	}
}

// swallow joins the two stretches of failures that are closest to each other.
func (c *client) swallow() {
	shortest := 0
	for i := 1; i < len(c.stretches)-1; i++ {
		s, best := c.stretches[i], c.stretches[shortest]
		if s.failed == nil && (shortest == 0 || s.to-s.from < best.to-best.from) {
			shortest = i
		}
	}
	before, after := &c.stretches[shortest-1], c.stretches[shortest+1]
	before.to = after.to
	before.succeeded += c.stretches[shortest].succeeded + after.succeeded
	for outcome, n := range after.failed {
		before.failed[outcome] += n
	}
	c.stretches = slices.Delete(c.stretches, shortest, shortest+2)
}

func (c *client) spans() []Span {
	spans := make([]Span, len(c.stretches))
	for i, s := range c.stretches {
		spans[i] = Span{From: s.from, To: s.to, Label: s.String(), Failed: s.failed != nil}
	}
	return spans
}

func (s stretch) String() string {
	if s.failed == nil {
		return phrase.Count(s.succeeded, "request") + " succeeded"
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
	if s.succeeded > 0 {
		return fmt.Sprintf("%d of %s", failures, text)
	}
	return text
}
