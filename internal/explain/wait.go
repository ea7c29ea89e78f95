package explain

// This file shares an episode out among the things that its client waited for.

import (
	"slices"
	"time"

	"vlab/internal/agent"
	"vlab/internal/judge"
)

// wait is a time in which something was outstanding that makes requests fail. Waits may overlap.
type wait struct {
	from, to agent.Time
	name     Name
	setting  Setting
	caption
}

// cut ends a wait early, and so takes back what its caption says of the end.
func (w wait) cut(at agent.Time) wait {
	if w.to.Sub(at) > judge.Tolerance && w.ended {
		w.caption = w.name.pending()
	}
	w.to = min(w.to, at)
	return w
}

// within splits off the part of a wait that lasted longer than its setting allows, and that a change to it would not cure.
func (w wait) within(limit time.Duration) []wait {
	end := w.from.Add(limit)
	if w.setting.Name == "" || w.to <= end {
		return []wait{w}
	}
	return []wait{w.cut(end), {end, w.to, w.name, Setting{}, w.beyond(w.setting)}}
}

// waits returns them by rank. A client that waits for two things is said to wait for the one that it meets first on its
// way, or the one that its failures prove.
func (s scene) waits() []wait {
	return slices.Concat(
		s.silentMoves(), s.gapsAfterALoss(), s.deadConnections(), s.deadReplicas(), s.harmfulFaults(), s.pauses(),
		s.otherMoves(), s.staleRules(), s.leavingReplicas(), s.endedFaults(), s.gaps(), s.lossyFaults(), s.keptConnections())
}

// parts covers the episode with waits that follow each other.
func (s scene) parts() (parts []wait) {
	for _, w := range allot(s.From, s.To, s.waits()) {
		w = s.check(w)
		if last := len(parts) - 1; last >= 0 && parts[last].name == w.name && parts[last].setting == w.setting && parts[last].caption == w.caption {
			parts[last].to = w.to
		} else {
			parts = append(parts, w)
		}
	}
	var split []wait
	for _, w := range parts {
		split = append(split, s.byLoss(w)...)
	}
	return split
}

// byLoss splits a total loss off a wait that is a partial one otherwise.
func (s scene) byLoss(w wait) []wait {
	whole := s.Own.Count(w.from, w.to)
	for _, failing := range s.failures() {
		from, to := max(failing.From, w.from), min(failing.To, w.to)
		n := s.Own.Count(from, to).Failed
		share := float64(whole.Failed-n+1) / float64(whole.Requests()-n+2)
		if n > 0 && beyondLuck(n, max(share, 0.5)) && s.loss(from, to) == Total && s.loss(w.from, w.to) != Total {
			before, during, after := w.cut(from), w.cut(to), w
			during.from, after.from = from, to
			return slices.DeleteFunc([]wait{before, during, after}, func(part wait) bool { return part.from == part.to })
		}
	}
	return []wait{w}
}

// allot gives each moment from one time to another to the first wait that covers it. The rest goes to waits without a name.
func allot(from, to agent.Time, waits []wait) (parts []wait) {
	cuts := []agent.Time{to}
	for _, w := range waits {
		cuts = append(cuts, min(max(w.from, from), to), min(max(w.to, from), to))
	}
	slices.Sort(cuts)
	ownerAt := func(at agent.Time) int {
		return slices.IndexFunc(waits, func(w wait) bool { return w.from <= at && at < w.to })
	}
	for _, end := range slices.Compact(cuts) {
		owner := ownerAt(from)
		if end == from || end < to && ownerAt(end) == owner {
			continue
		}
		part := wait{to: end}
		if owner >= 0 {
			part = waits[owner].cut(end)
		}
		part.from, from = from, end
		parts = append(parts, part)
	}
	return parts
}

// check holds a part of the episode against what the client saw in it, and names one that no wait covers.
func (s scene) check(w wait) wait {
	switch own := s.Own.Count(w.from, w.to); {
	case own.Failed == 0 && own.Served > 0 && (w.name == "" || w.to.Sub(w.from) > judge.Tolerance && s.calm(w.from, w.to)):
		return wait{w.from, w.to, Pause, Setting{}, betweenFailures()}
	// What was still outstanding when the client's next request succeeded is not what it waited for.
	case own.Requests() == 0 && (w.name == "" || w.to == s.To):
		return wait{w.from, w.to, Client, s.settings.client("every"), until("the client sent its next request")}
	case w.name == "":
		return wait{w.from, w.to, Unexplained, Setting{}, caption{Text: "with no cause in the record"}}
	case w.name != Fault && w.name != Unexplained && !w.ended && s.endedByUndo(w.to):
		w.caption = until("the fault was undone")
	}
	return w
}

// endedByUndo reports whether the failures ended at a time, and an undo with them.
func (s scene) endedByUndo(at agent.Time) bool {
	for _, in := range s.run.Injections {
		if !s.Endless && s.To.Sub(at) <= judge.Tolerance && in.Undo.Add(-judge.Tolerance) <= at && at <= in.Undone.Add(judge.Tolerance) {
			return true
		}
	}
	return false
}
