package judge

import (
	"cmp"
	"fmt"
	"slices"

	"vlab/internal/agent"
	"vlab/internal/record"
)

// takenBack returns when a node that an injection had cut off first announced a VIP that another node served, or zero.
// Clients follow that announcement, to a node that cannot serve them. If another node had the last word, ended is when.
func (c *Claims) takenBack(in record.Injection, node string) (at, ended agent.Time) {
	frames := c.instants()
	slices.SortFunc(frames, func(a, b edge) int { return cmp.Compare(a.at, b.at) })
	owner := c.run.Holder
	for _, e := range frames {
		switch {
		case e.claims < 0 || e.at < c.run.Marks.Inject || e.at >= in.Undo:
		case !cutOffAt(c.run, e.who, e.at):
			owner, ended = e.who, cmp.Or(ended, e.at)
		case cutOffAt(c.run, owner, e.at):
			ended = cmp.Or(ended, e.at)
		case e.who == node && e.at >= in.InPlace && slices.Contains(in.Unreachable, node):
			at, ended = cmp.Or(at, e.at), 0
		}
	}
	return at, ended
}

// takeBacks returns the times in which clients were sent to a node that was cut off.
func (c *Claims) takeBacks() (all []Stretch) {
	for _, in := range c.run.Injections {
		for _, node := range in.Unreachable {
			if from, to := c.takenBack(in, node); from != 0 {
				all = append(all, Stretch{From: from, To: cmp.Or(to, in.Undone, c.run.Marks.End), VIP: c.family.vip(), Stray: node})
			}
		}
	}
	return all
}

// undone stands for the time of a move that the node which was left has taken back for good. Otherwise it is the zero Value.
func (c *Claims) undone(in injection, left string) Value {
	if at, ended := c.takenBack(in.Injection, left); at != 0 && ended == 0 {
		return Value{Missing: fmt.Sprintf("the takeover did not last: %q took the VIP back", left)}
	}
	return Value{}
}

// reachedAnyway lifts the cut-off of the nodes to which clients were sent all the same, for as long as they were.
func (c *Claims) reachedAnyway() (edges []edge) {
	for _, in := range c.run.Injections {
		for _, node := range in.Unreachable {
			from, to := c.takenBack(in, node)
			if in.OnLink {
				from, to = in.Inject, 0
			}
			if from != 0 {
				edges = append(edges, edge{at: from, who: node, cutOffs: -1}, edge{at: cmp.Or(to, in.Undo, c.run.Marks.End), who: node, cutOffs: 1})
			}
		}
	}
	return edges
}

// strays returns the times in which a node that ran on without IP answered for the VIP.
func (c *Claims) strays() (all []Stretch) {
	for _, in := range c.run.Injections {
		for _, node := range in.Unreachable {
			if in.OnLink {
				all = append(all, c.answersDuring(in, node)...)
			}
		}
	}
	return all
}

func (c *Claims) answersDuring(in record.Injection, node string) (all []Stretch) {
	for _, s := range c.stretches(slices.DeleteFunc(c.answering(0), func(e edge) bool { return e.who != node })) {
		if from, to := max(s.From, in.Inject), min(s.To, in.Undo); len(s.Claimants) > 0 && from < to {
			all = append(all, Stretch{From: from, To: to, VIP: s.VIP, Stray: node})
		}
	}
	return all
}

func (c *Claims) splitBrains() (all []record.Finding) {
	for _, in := range c.run.Injections {
		for _, node := range in.Unreachable {
			if did := c.splitBrain(in, node); did != "" {
				all = append(all, record.Finding{Kind: record.SplitBrain, Text: fmt.Sprintf("%q was cut off, and %s", node, did)})
			}
		}
	}
	return all
}

// splitBrain says how a node that was cut off has competed with its successor, or is empty.
func (c *Claims) splitBrain(in record.Injection, node string) string {
	if at, _ := c.takenBack(in, node); at != 0 {
		vip := c.family.vip()
		if node == c.run.Holder {
			vip += " back"
		}
		return fmt.Sprintf("took %s %.1f s after the fault began", vip, at.Sub(in.InPlace).Seconds())
	}
	toTheEnd := func(s Stretch) bool { return s.From < in.Undo && s.To >= in.Undo && slices.Contains(s.Claimants, node) }
	if in.OnLink && slices.ContainsFunc(c.Doubles(), toTheEnd) {
		return "claimed " + c.family.vip() + " beside its successor until the undo"
	}
	return ""
}
