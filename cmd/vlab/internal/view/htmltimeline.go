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
	// Faulted is set if times count from a fault.
	Faulted bool
	Time    axis
	Stages  []htmlStage
	Lanes   []htmlLane
	// CPU is nil if the record has no samples.
	CPU *cpuLane
	// Key has the meaning of each class of bar in the Lanes.
	Key []fact
	// Brief tells the run in few lines, and Entries in all.
	Brief, Entries []htmlEntry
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
	out := htmlTimeline{Facts: append(runFacts(run), captureOf(r.cell, run)...), Command: RunCommand(r.cell.Series.ID, r.Number) + " -verbose"}
	t, err := timeline.Read(r.cell.Dir, run.Record)
	switch {
	case err != nil: // the judge has read all other events, so this run is void and changes no verdict
		out.Problem = err.Error()
		return out
	case len(t.Entries) == 0:
		out.Problem = "Nothing was recorded."
		return out
	}
	out.Faulted, out.Time, out.Stages = t.Faulted, r.clock, inPlace(r.outage, r.clock)
	out.Lanes, out.CPU = r.lanes(t), r.clock.cpuLane(t.CPU)
	out.Key = keyOf(out.Lanes)
	brief := limitEntries(t.Brief, r.entries)
	entries := limitEntries(t.Entries, r.entries-len(brief))
	out.Brief, out.Entries, out.Omitted = each(brief, entryToHTML), each(entries, entryToHTML), t.Omitted+len(t.Entries)-len(entries)
	return out
}

func entryToHTML(e timeline.Entry) htmlEntry {
	return htmlEntry{offset(e.At), string(e.Kind), printable(e.From), printable(e.Text)}
}

func (r htmlRun) lanes(t *timeline.Timeline) (lanes []htmlLane) {
	a, run := r.clock, r.cell.Runs[r.Number-1].Record
	for _, step := range t.Steps {
		lanes = append(lanes, htmlLane{"fault", cmp.Or(printable(step.Name), "fault"), each(step.Spans, func(s timeline.Span) bar {
			s.Label = cmp.Or(printable(s.Label), r.cell.Series.Fault)
			return a.bar(s, "fault")
		})})
	}
	for _, client := range t.Clients {
		lanes = append(lanes, htmlLane{"client", client.Name, slices.Concat(
			each(client.Spans, a.requestBar), each(client.Stalls, a.stallBar), each(client.Ends, a.endBar))})
	}
	if len(t.Lease) > 0 {
		lanes = append(lanes, htmlLane{"lease", "Lease held by", each(t.Lease, a.nodeBar)})
	}
	claim := "VIP on "
	if run.Routed {
		claim = "route to "
	}
	for _, node := range t.Claims {
		lanes = append(lanes, htmlLane{"claim", claim + node.Name, each(node.Spans, a.nodeBar)})
	}
	if len(t.Doubles) > 0 {
		lanes = append(lanes, htmlLane{"double", "double claim", each(t.Doubles, func(s timeline.Span) bar { return a.bar(s, "nobody") })})
	}
	if run.Holder != "" && !run.Routed {
		lanes = append(lanes, htmlLane{"arp", "announcements", each(t.ARP, a.nodeBar)})
	}
	return lanes
}

func keyOf(lanes []htmlLane) []fact {
	used := map[string]bool{}
	for _, lane := range lanes {
		for _, b := range lane.Bars {
			used[b.Class] = true
		}
	}
	return slices.DeleteFunc([]fact{
		{"fault", "the fault is in place"}, {"ok", "requests succeeded"}, {"retried", "succeeded when retried"},
		{"failed", "all requests failed"}, {"flicker", "some requests failed"},
		{"stall", "the connection stalled"}, {"broken", "the connection broke"}, {"closed", "the server closed the connection"},
		{"holder", "the node that had the VIP first"}, {"other", "another node"}, {"nobody", "no node, or two at once"},
	}, func(f fact) bool { return !used[f.Name] })
}

func (a axis) bar(s timeline.Span, class string) bar {
	b := bar{extent: a.during(s.From, s.To), Class: class, Title: fmt.Sprintf("%s: %s", offset(s.From), s.Label)}
	if s.To > s.From {
		b.Title = fmt.Sprintf("%s to %s: %s", offset(s.From), offset(s.To), s.Label)
	}
	// A label needs about this share of the chart for each letter. On a narrow window, the style hides one that does not fit.
	const letter = 0.7
	if float64(b.Width) > letter*float64(len(s.Label)+2) {
		b.Label = s.Label
	}
	return b
}

func (a axis) requestBar(s timeline.Span) bar {
	switch {
	case s.Failed && s.Share < 1:
		return a.bar(s, "flicker")
	case s.Failed:
		return a.bar(s, "failed")
	case s.Retried:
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

// limitEntries keeps at most n entries. Those that the lanes show as well go first.
func limitEntries(entries []timeline.Entry, n int) []timeline.Entry {
	if len(entries) <= n {
		return entries
	}
	rest := slices.DeleteFunc(slices.Clone(entries), func(e timeline.Entry) bool { return e.Kind.HasSpan() })
	return rest[:min(len(rest), n)]
}
