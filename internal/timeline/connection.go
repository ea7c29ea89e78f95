package timeline

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"vlab/internal/agent"
	"vlab/internal/judge"
	"vlab/internal/record"
)

// connection notes what happened to a held one. Stalls within the tolerance are round trips, and say nothing.
func (b *builder) connection(at time.Duration, e record.Event) {
	c := b.clients[e.From]
	switch ended, stall := e.Connection.Ended, e.Connection.Stall; {
	case ended == agent.OK:
		b.end(c, Span{From: at, To: at, Label: "the server closed the connection in order"}, Closed, e.From)
	case ended != "":
		b.end(c, Span{From: at, To: at, Label: fmt.Sprintf("the connection broke (%s)", ended), Failed: true}, Broken, e.From)
	case stall > judge.Tolerance:
		s := Span{From: at, To: at + stall, Label: fmt.Sprintf("no answer for %.3fs", stall.Seconds())}
		b.add(Entry{At: at, For: stall, Kind: Stall, From: e.From, Text: s.Label})
		if c.stalls = append(c.stalls, s); len(c.stalls) > mostStretches {
			shortest := slices.Index(c.stalls, slices.MinFunc(c.stalls, func(a, b Span) int { return cmp.Compare(a.To-a.From, b.To-b.From) }))
			c.stalls = slices.Delete(c.stalls, shortest, shortest+1)
		}
	}
}

// end lets a break take the place of an orderly close when the lane is full.
func (b *builder) end(c *client, s Span, kind Kind, from string) {
	b.note(s.From, kind, from, s.Label)
	if c.ends = append(c.ends, s); len(c.ends) > mostStretches {
		spare := slices.IndexFunc(c.ends, func(s Span) bool { return !s.Failed })
		if spare < 0 {
			spare = mostStretches
		}
		c.ends = slices.Delete(c.ends, spare, spare+1)
	}
}
