package explain

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"time"

	"vlab/internal/agent"
	"vlab/internal/judge"
	"vlab/internal/record"
)

// Outage is the worst client's longest episode of failures in a run, split into stages that add up to it.
type Outage struct {
	Client string
	// Start counts from time zero.
	Start, Length time.Duration
	// Stages is empty if no request failed during the fault, or if the run is void.
	Stages []Stage
	// Unrecovered is set if the run has no outage because clients stayed down. The stages then end where vlab gave up.
	Unrecovered bool

	// missing says why there is no outage. unhealed is set if that is what came after the undo, which no stage explains.
	missing  string
	unhealed bool
	// others has the metrics that can show a longer time down.
	others map[string]float64
}

// OutageOf explains a run of a cell, from 0, for a group of its clients. The empty name stands for all clients.
func OutageOf(c judge.Cell, index int, group string) Outage {
	run := c.Runs[index]
	metric := func(name string) judge.Value { return run.Metrics[record.Qualify(group, name)] }
	e := run.Episodes[group]
	o := Outage{missing: metric("outage").Missing, others: map[string]float64{"unclaimed": run.Metrics["unclaimed"].Number}}
	for _, name := range []string{"heal_outage", "newcomer_outage", "blackout"} {
		o.others[name] = metric(name).Number
	}
	if o.missing != "" && run.Void == "" {
		o.unhealed = run.Unrecovered != "" && (e == nil || !e.Endless)
		o.Unrecovered = !o.unhealed
	}
	if e == nil {
		return o
	}
	s := scene{e, run.Record, newSettings(c.Series, run.Record, e.Client)}
	o.Client, o.Start, o.Length = e.Client, e.From.Sub(s.run.Marks.InPlace), e.To.Sub(e.From)
	parts := allot(e.From, e.To, s.waits())
	for i, part := range parts {
		parts[i] = s.check(part)
	}
	for i, w := range merge(parts) {
		stage := s.stage(w)
		// Without a request of the client's, the loss goes on as it was.
		if i > 0 && s.Own.Count(w.from, w.to).Requests() == 0 {
			stage.Loss = o.Stages[i-1].Loss
		}
		o.Stages = append(o.Stages, stage)
	}
	return o
}

// scene is all that is known about an episode.
type scene struct {
	*judge.Episode
	run      *record.Run
	settings settings
}

// wait is a time in which something was outstanding that makes requests fail. Waits may overlap.
type wait struct {
	from, to agent.Time
	name     Name
	setting  Setting
	text     string
}

// waits returns them by rank. A client that waits for two things is said to wait for the one that it meets first on its
// way, or the one that its failures prove.
func (s scene) waits() []wait {
	return slices.Concat(
		s.silentMoves(), s.gapsAfterALoss(), s.deadConnections(), s.deadReplicas(), s.harmfulFaults(), s.pauses(),
		s.otherMoves(), s.staleRules(), s.leavingReplicas(), s.gaps(), s.endedFaults(), s.keptConnections())
}

// allot gives each moment from one time to another to the first wait that covers it. The rest goes to waits without a name.
func allot(from, to agent.Time, waits []wait) (parts []wait) {
	cuts := []agent.Time{from, to}
	for _, w := range waits {
		cuts = append(cuts, min(max(w.from, from), to), min(max(w.to, from), to))
	}
	slices.Sort(cuts)
	cuts = slices.Compact(cuts)
	for i, end := range cuts[1:] {
		var part wait
		if first := slices.IndexFunc(waits, func(w wait) bool { return w.from <= cuts[i] && end <= w.to }); first >= 0 {
			part = waits[first]
		}
		part.from, part.to = cuts[i], end
		parts = append(parts, part)
	}
	return merge(parts)
}

// merge joins neighbours that are the same wait.
func merge(parts []wait) (merged []wait) {
	for _, w := range parts {
		if last := len(merged) - 1; last >= 0 && merged[last].name == w.name && merged[last].setting == w.setting && merged[last].text == w.text {
			merged[last].to = w.to
		} else {
			merged = append(merged, w)
		}
	}
	return merged
}

// check holds a part of the episode against what the client saw in it, and names one that no wait covers.
func (s scene) check(w wait) wait {
	switch own := s.Own.Count(w.from, w.to); {
	case own.Failed == 0 && own.Served > 0 && (w.name == "" || w.to.Sub(w.from) > judge.Tolerance && s.calm(w.from, w.to)):
		return wait{w.from, w.to, Pause, Setting{}, pauseText}
	// What was still outstanding when the client's next request succeeded is not what it waited for.
	case own.Requests() == 0 && (w.name == "" || w.to == s.To):
		return wait{w.from, w.to, Client, s.settings.client("every"), "until the client sent its next request"}
	case w.name == "":
		return wait{w.from, w.to, Unexplained, Setting{}, "with no cause in the record"}
	}
	return w
}

func (s scene) stage(w wait) Stage {
	all := s.count(w.from, w.to)
	return Stage{
		Name: w.name, Start: w.from.Sub(s.run.Marks.InPlace), Length: w.to.Sub(w.from), Setting: w.setting, Text: w.text,
		Loss: s.loss(w.from, w.to), Failed: all.Failed, Requests: all.Requests(),
	}
}

// failures yields each streak in which all of the client's requests failed, and its time up to the next request that did not.
func (s scene) failures() iter.Seq2[judge.Streak, judge.Span] {
	return func(yield func(judge.Streak, judge.Span) bool) {
		for i, streak := range s.Own {
			span := judge.Span{From: streak.First, To: s.To}
			if i+1 < len(s.Own) {
				span.To = s.Own[i+1].First
			}
			if streak.Served == 0 && !yield(streak, span) {
				return
			}
		}
	}
}

// beyondLuck reports whether so many failures in a row are too many for a loss of some share of the requests.
func beyondLuck(failures int, share float64) bool { return math.Pow(share, float64(failures)) < 1e-7 }

// count tallies the requests of the client's whole group.
func (s scene) count(from, to agent.Time) judge.Tally {
	sum := s.Own.Count(from, to)
	for _, peer := range s.Peers {
		sum = sum.Plus(peer.Count(from, to))
	}
	return sum
}

// loss overlooks the edges of a long time, since clients do not notice a change at the same instant.
func (s scene) loss(from, to agent.Time) Loss {
	all, inner := s.count(from, to), s.count(from.Add(judge.Tolerance), to.Add(-judge.Tolerance))
	if 2*inner.Requests() > all.Requests() {
		all = inner
	}
	switch {
	case all.Served == 0:
		return Total
	case all.Failed == 0:
		return None
	}
	return Partial
}

// Longest returns the wait that took the most time, with all others of its name and setting added to it. A pause is no wait.
// There is none to name if the run's real trouble came after the undo.
func (o Outage) Longest() (Stage, bool) {
	waits := slices.DeleteFunc(o.Totals(), func(s Stage) bool { return s.Name == Pause })
	if len(waits) == 0 || o.unhealed {
		return Stage{}, false
	}
	return slices.MaxFunc(waits, func(a, b Stage) int { return cmp.Compare(a.Length, b.Length) }), true
}

// Totals returns the stages with those of one name and setting joined, in the order in which each first came.
func (o Outage) Totals() (totals []Stage) {
	for _, s := range o.Stages {
		if i := slices.IndexFunc(totals, func(t Stage) bool { return t.Name == s.Name && t.Setting == s.Setting }); i >= 0 {
			totals[i] = totals[i].plus(s)
		} else {
			totals = append(totals, s)
		}
	}
	return totals
}

// plus adds a later stage. One that is brief has no say in the loss or the text.
func (s Stage) plus(next Stage) Stage {
	switch {
	case next.Brief() && next.Length < s.Length:
	case s.Brief():
		s.Loss, s.Text = next.Loss, next.Text
	case s.Loss != next.Loss:
		s.Loss, s.Text = Partial, next.Text
	default:
		s.Text = next.Text
	}
	s.Length, s.Failed, s.Requests = s.Length+next.Length, s.Failed+next.Failed, s.Requests+next.Requests
	return s
}

// Typical returns the index of the judged run with the median outage of a group, or -1. Of two in the middle it is the longer.
func Typical(c judge.Cell, group string) int {
	outage := func(i int) float64 {
		if v := c.Runs[i].Metrics[record.Qualify(group, "outage")]; v.Missing == "" {
			return v.Number
		}
		return math.Inf(1)
	}
	var judged []int
	for i, run := range c.Runs {
		if run.Judged() {
			judged = append(judged, i)
		}
	}
	if len(judged) == 0 {
		return -1
	}
	slices.SortStableFunc(judged, func(i, j int) int { return cmp.Compare(outage(i), outage(j)) })
	return judged[len(judged)/2]
}
