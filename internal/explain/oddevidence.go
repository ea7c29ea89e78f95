package explain

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"vlab/internal/judge"
	"vlab/internal/phrase"
	"vlab/internal/stats"
)

// peers is the judged runs of a cell that are not odd. What most of them show too is no evidence.
type peers struct {
	cell judge.Cell
	// runs has their indices, or those of an even sample. It is empty if all runs are odd.
	runs []int
	// stages has the lengths of each group's stages in each of them, from its first use on.
	stages map[string][]map[Name]time.Duration
	// incidents counts those that have each.
	incidents func() map[judge.IncidentKey]int
}

func newPeers(c judge.Cell, found [][]deviation) *peers {
	const most = 25 // each odd run is set against each
	var usual []int
	for i, run := range c.Runs {
		if run.Judged() && found[i] == nil {
			usual = append(usual, i)
		}
	}
	p := &peers{cell: c, stages: map[string][]map[Name]time.Duration{}}
	for i, n := 0, min(len(usual), most); i < n; i++ {
		p.runs = append(p.runs, usual[i*len(usual)/n])
	}
	p.incidents = sync.OnceValue(p.countIncidents)
	return p
}

// evidence returns that of each of a run's deviations.
func (p *peers) evidence(index int, deviations []deviation) [][]string {
	run, lines := p.cell.Runs[index], make([][]string, len(deviations))
	var (
		during *period
		told   []string
		// span covers the periods of all deviations.
		span = *periodOf(p.cell, index, deviations[0].metric)
	)
	for i, d := range deviations {
		own := periodOf(p.cell, index, d.metric)
		span.from, span.to = min(span.from, own.from), max(span.to, own.to)
		if line, when, ok := p.stage(index, d); ok && !slices.Contains(told, line) {
			lines[i], told, during = []string{line}, append(told, line), cmp.Or(during, when)
		}
	}
	// A slow host makes nothing quicker.
	if i := slices.IndexFunc(deviations, func(d deviation) bool { return d.by > 0 }); i >= 0 {
		lines[0] = append(lines[0], p.host(run, cmp.Or(during, periodOf(p.cell, index, deviations[i].metric)))...)
	}
	lines[0] = append(lines[0], p.unusual(run, span)...)
	for _, f := range run.Findings {
		lines[0] = append(lines[0], "finding: "+f.Text)
	}
	// The first deviation must not deny what a later one has.
	if lines[0] == nil && told != nil {
		i := slices.IndexFunc(lines, func(own []string) bool { return own != nil })
		lines[0], lines[i] = lines[i], nil
	}
	if lines[0] == nil {
		lines[0] = []string{NoEvidence}
	}
	return lines
}

// stagesOf returns those that can make a metric longer.
func stagesOf(m judge.Metric) []Name {
	switch m.Plain().Name {
	case "outage", "network_outage", "blackout", "connection_stall":
		return slices.DeleteFunc(Names(), func(name Name) bool { return name == Pause })
	case "takeover":
		return []Name{Detection, Election, Address, Unclaimed}
	case "arp_move", "unclaimed":
		return []Name{Detection, Election, Address, Announcement, Unclaimed}
	case "endpoint_removal":
		return []Name{EndpointRemoval}
	case "propagation":
		return []Name{Rules}
	}
	return nil
}

// period is a part of a run, from time zero.
type period struct {
	from, to time.Duration
	// name follows "during".
	name string
}

// periodOf returns the time in which a metric was made, as far as that is known without a stage.
func periodOf(c judge.Cell, index int, m judge.Metric) *period {
	run := c.Runs[index]
	marks := run.Record.Marks
	end := marks.End.Sub(marks.InPlace)
	switch v := run.Metrics[m.Name]; {
	case m.Plain().Name == "heal_outage":
		return &period{marks.Undo.Sub(marks.InPlace), end, "the heal"}
	case v.Missing == "" && slices.Contains([]string{"takeover", "arp_move"}, m.Name):
		return &period{0, time.Duration(v.Number * float64(time.Second)), "the " + m.Name}
	case m.Plain().Name == "outage":
		if o := OutageOf(c, index, m.Group); o.Length > 0 {
			return &period{o.Start, o.Start + o.Length, "the outage"}
		}
	}
	return &period{0, end, "the run"}
}

func lengthsOf(o Outage) map[Name]time.Duration {
	lengths := map[Name]time.Duration{}
	for _, s := range o.Stages {
		lengths[s.Name] += s.Length
	}
	return lengths
}

// stage finds the one that differs most from the peers', in the direction of a deviation. It must lie outside all of theirs.
func (p *peers) stage(index int, d deviation) (line string, during *period, ok bool) {
	group := d.metric.Group
	if _, known := p.stages[group]; !known {
		for _, i := range p.runs {
			p.stages[group] = append(p.stages[group], lengthsOf(OutageOf(p.cell, i, group)))
		}
	}
	outage := OutageOf(p.cell, index, group)
	own := lengthsOf(outage)
	var (
		best        Name
		most, usual time.Duration
	)
	for _, name := range stagesOf(d.metric) {
		theirs := make([]float64, max(len(p.runs), 1)) // without peers, the longest stage stands out
		for i, lengths := range p.stages[group] {
			theirs[i] = float64(lengths[name])
		}
		outside := own[name] - time.Duration(slices.Max(theirs))
		median := time.Duration(stats.Median(theirs))
		differs := own[name] - median
		if d.by < 0 {
			outside, differs = time.Duration(slices.Min(theirs))-own[name], -differs
		}
		if outside > judge.Tolerance && differs > most && accounts(d, own[name], differs) {
			best, most, usual = name, differs, median
		}
	}
	if best == "" {
		return "", nil, false
	}
	line = fmt.Sprintf("the stage %q took %s", best.Title(), judge.FormatDuration(own[best]))
	if group != "" {
		line = "for " + group + ", " + line
	}
	if len(p.runs) > 0 {
		line += ", against " + judge.FormatDuration(usual) + " in the other runs"
	}
	for _, s := range outage.Stages {
		if s.Name == best {
			during = cmp.Or(during, &period{from: s.Start, name: "that stage"})
			during.to = s.Start + s.Length
		}
	}
	return line, during, true
}

// accounts reports whether a stage fits in a deviation's metric, and differs by enough to matter to it.
func accounts(d deviation, length, differs time.Duration) bool {
	return math.IsInf(d.value, 1) || (length-judge.Tolerance).Seconds() <= d.value && differs.Seconds() >= math.Abs(d.by)/2
}

func (p *peers) countIncidents() map[judge.IncidentKey]int {
	counts := map[judge.IncidentKey]int{}
	for _, i := range p.runs {
		for _, in := range p.cell.Runs[i].Conditions.Incidents {
			counts[in.Key]++
		}
	}
	return counts
}

// near reports whether an incident may have come in the period, or just before it.
func (p period) near(in judge.Incident) bool {
	const lead, lag = 5 * time.Second, 2 * time.Second // a program logs an error when it gives up
	// A kubelet may report a restart long after it, and a log is found missing when the run is over.
	timed := in.Key.Kind != judge.Restart && in.Key.Kind != judge.LogGap
	return (!timed || in.At-in.Took <= p.to+lag) && (in.At >= p.from-lead || in.Count > 1 || in.Key.Kind == judge.LogGap)
}

// unusual words the most telling of a run's incidents in a period, of those that at most a third of the peers have.
func (p *peers) unusual(run judge.Run, during period) (lines []string) {
	const most = 4
	counts := p.incidents()
	rare := slices.DeleteFunc(slices.Clone(run.Conditions.Incidents), func(in judge.Incident) bool {
		return 3*counts[in.Key] > len(p.runs) || !during.near(in)
	})
	slices.SortStableFunc(rare, func(a, b judge.Incident) int {
		return cmp.Or(cmp.Compare(a.Key.Kind, b.Key.Kind), counts[a.Key]-counts[b.Key], cmp.Compare(a.At, b.At))
	})
	for _, in := range rare[:min(len(rare), most)] {
		lines = append(lines, p.describe(in))
	}
	if more := len(rare) - most; more > 0 {
		lines = append(lines, "the record has "+phrase.Count(more, "more kind")+" of restart, gap or logged trouble")
	}
	return lines
}

func (p *peers) describe(in judge.Incident) string {
	who := cmp.Or(string(in.Key.Source), p.cell.Series.Program, "the load balancer") + " on " + in.From
	var what string
	switch in.Key.Kind {
	case judge.Restart:
		what = "a restart in the pod " + in.From + " was reported"
	case judge.SlowOperation:
		what = who + " logged an operation of " + judge.FormatDuration(in.Took)
	case judge.WatchGap:
		what = "a gap in vlab's watch of the API server ended"
	case judge.LoggedError:
		what = who + " logged an error"
	case judge.LoggedWarning:
		what = who + " logged a warning"
	case judge.LogGap:
		return "the log of " + who + " is not whole " + in.Text
	}
	what += " at " + judge.Seconds.Signed(in.At.Round(time.Millisecond).Seconds())
	if in.Count > 1 {
		what += fmt.Sprintf(" (%d in all)", in.Count)
	}
	return strings.TrimSuffix(what+": "+in.Text, ": ")
}
