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
	// suspects has the faults of a scenario that were in place while a wait was overdue.
	suspects []string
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
	for i, w := range s.parts() {
		stage := s.stage(w)
		// Without a request of the client's, the loss goes on as it was.
		if i > 0 && s.Own.Count(w.from, w.to).Requests() == 0 {
			stage.Loss = o.Stages[i-1].Loss
		}
		if o.Stages = append(o.Stages, stage); stage.overdue {
			o.suspects = s.faultsDuring(w.from, w.to)
		}
	}
	return o
}

// scene is all that is known about an episode.
type scene struct {
	*judge.Episode
	run      *record.Run
	settings settings
}

func (s scene) stage(w wait) Stage {
	all := s.count(w.from, w.to)
	return Stage{
		Name: w.name, Start: w.from.Sub(s.run.Marks.InPlace), Length: w.to.Sub(w.from), Setting: w.setting, caption: w.caption,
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
	waits := slices.DeleteFunc(slices.Clone(o.Stages), func(s Stage) bool { return s.Name == Pause })
	for i := 1; i < len(waits); i++ {
		// What held up the end of a wait may have held up all of it.
		if waits[i].overdue && waits[i].Length > slack && waits[i-1].Name == waits[i].Name {
			waits[i-1].Setting = Setting{}
		}
	}
	waits = Outage{Stages: waits}.Totals()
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
		s.Loss, s.caption = next.Loss, next.caption
	case s.Loss != next.Loss:
		s.Loss, s.caption = Partial, next.caption
	default:
		s.caption = next.caption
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
