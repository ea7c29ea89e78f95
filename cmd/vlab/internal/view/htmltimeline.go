package view

import (
	"cmp"
	"fmt"
	"slices"

	"vlab/internal/timeline"
)

// htmlTimeline is a run's lanes, and the same in words.
type htmlTimeline struct {
	// Problem says why there is no timeline.
	Problem string
	Facts   []fact
	// Whole and Faults are stretches of the cell's axis, and Failures those in which any client failed.
	Whole            extent
	Faults, Failures []extent
	// Time is the lanes' own axis, which one long run among the others does not squeeze.
	Time    axis
	Lanes   []htmlLane
	Entries []htmlEntry
	// Omitted counts the entries that only Command shows.
	Omitted int
	Command string
}

type htmlLane struct {
	Kind, Name string
	Bars       []bar
}

type bar struct {
	extent
	Class, Label, Title string
}

type htmlEntry struct {
	At, Kind, From, Text string
}

// Timeline reads the run's events. The template calls it, and drops the result when the run is drawn.
func (r htmlRun) Timeline() htmlTimeline {
	run := r.cell.Runs[r.Number-1]
	out := htmlTimeline{Facts: runFacts(run), Command: RunCommand(r.cell.Series.ID, r.Number)}
	t, err := timeline.Read(r.cell.Dir, run.Record)
	switch {
	case err != nil: // the judge has read all other events, so this run is void and changes no verdict
		out.Problem = err.Error()
		return out
	case len(t.Entries) == 0:
		out.Problem = "Nothing was recorded."
		return out
	}
	out.Whole, out.Time = r.time.during(t.Start, t.End), timeAxis(t.Start, t.End)
	if t.Faulted {
		out.Faults = each(t.Faults, func(s timeline.Span) extent { return r.time.during(s.From, s.To) })
	}
	for _, step := range t.Steps {
		out.Lanes = append(out.Lanes, htmlLane{"fault", cmp.Or(printable(step.Name), "fault"), each(step.Spans, func(s timeline.Span) bar {
			s.Label = cmp.Or(printable(s.Label), r.cell.Series.Fault)
			return out.Time.bar(s, "fault")
		})})
	}
	var failures []timeline.Span
	for _, client := range t.Clients {
		out.Lanes = append(out.Lanes, htmlLane{"client", client.Name, slices.Concat(
			each(client.Spans, out.Time.requestBar), each(client.Stalls, out.Time.stallBar), each(client.Ends, out.Time.endBar))})
		failures = append(failures, slices.DeleteFunc(client.Spans, func(s timeline.Span) bool { return !s.Failed })...)
	}
	out.Failures = each(union(failures), func(s timeline.Span) extent { return r.time.during(s.From, s.To) })
	if len(t.Lease) > 0 {
		out.Lanes = append(out.Lanes, htmlLane{"lease", "Lease", each(t.Lease, out.Time.nodeBar)})
	}
	claim := "VIP on "
	if run.Record.Routed {
		claim = "route to "
	}
	for _, node := range t.Claims {
		out.Lanes = append(out.Lanes, htmlLane{"claim", claim + node.Name, each(node.Spans, out.Time.nodeBar)})
	}
	if len(t.Doubles) > 0 {
		out.Lanes = append(out.Lanes, htmlLane{"double", "double claim", each(t.Doubles, out.Time.requestBar)})
	}
	if run.Record.Holder != "" && !run.Record.Routed {
		out.Lanes = append(out.Lanes, htmlLane{"arp", "ARP", each(t.ARP, out.Time.nodeBar)})
	}
	entries := limitEntries(t.Entries, r.entries)
	out.Omitted = t.Omitted + len(t.Entries) - len(entries)
	out.Entries = each(entries, func(e timeline.Entry) htmlEntry {
		return htmlEntry{offset(e.At), string(e.Kind), printable(e.From), printable(e.Text)}
	})
	return out
}

func (a axis) bar(s timeline.Span, class string) bar {
	b := bar{extent: a.during(s.From, s.To), Class: class, Title: fmt.Sprintf("%s: %s", offset(s.From), s.Label)}
	if s.To > s.From {
		b.Title = fmt.Sprintf("%s to %s: %s", offset(s.From), offset(s.To), s.Label)
	}
	// A label needs about this share of the chart for each letter. On a narrow window, the bar clips it.
	const letter = 0.9
	if float64(b.Width) > letter*float64(len(s.Label)+2) {
		b.Label = s.Label
	}
	return b
}

func (a axis) requestBar(s timeline.Span) bar {
	if s.Failed {
		return a.bar(s, "failed")
	}
	if s.Retried {
		return a.plainBar(s, "retried")
	}
	return a.plainBar(s, "ok")
}

func (a axis) stallBar(s timeline.Span) bar { return a.plainBar(s, "stall") }

func (a axis) endBar(s timeline.Span) bar {
	if s.Failed {
		return a.plainBar(s, "broken")
	}
	return a.plainBar(s, "closed")
}

// plainBar has its words only in its title.
func (a axis) plainBar(s timeline.Span, class string) bar {
	b := a.bar(s, class)
	b.Label = ""
	return b
}

func (a axis) nodeBar(s timeline.Span) bar {
	switch {
	case s.Failed:
		return a.bar(s, "nobody")
	case s.Moved:
		return a.bar(s, "other")
	default:
		return a.bar(s, "holder")
	}
}

// union joins the spans that overlap.
func union(spans []timeline.Span) (joined []timeline.Span) {
	slices.SortFunc(spans, func(a, b timeline.Span) int { return cmp.Compare(a.From, b.From) })
	for _, s := range spans {
		if n := len(joined); n > 0 && s.From <= joined[n-1].To {
			joined[n-1].To = max(joined[n-1].To, s.To)
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

// limitEntries keeps at most n entries. Those that the lanes show as well go first.
func limitEntries(entries []timeline.Entry, n int) []timeline.Entry {
	if len(entries) <= n {
		return entries
	}
	rest := slices.DeleteFunc(slices.Clone(entries), func(e timeline.Entry) bool { return e.Kind.HasSpan() })
	return rest[:min(len(rest), n)]
}
