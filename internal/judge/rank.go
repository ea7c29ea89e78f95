package judge

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"vlab/internal/phrase"
	"vlab/internal/stats"
)

// Ranking orders cells that put the same faults, workload and clients to different environments.
type Ranking struct {
	// Fault names the faults, without their targets if those differ.
	Fault string
	// Standings has the best first.
	Standings []Standing
}

// Standing is a cell in a [Ranking].
type Standing struct {
	// Cell has [Downtime] among the metrics of its runs.
	Cell
	// Place is one more than the number of cells that are better by more than chance and the [Tolerance]. It is zero if the cell cannot be placed.
	Place int
	// Remark says why the place does not follow from the medians, if it does not.
	Remark string
}

// Downtime is what cells are ranked by. It is no metric of a report's own, and nothing can be expected of it.
func Downtime() Metric {
	return Metric{Name: "downtime", Doc: "The longest of a run's outage, heal_outage, newcomer_outage and unclaimed, " +
		"and the blackout of clients that retry, hold a connection or have a timeout of over a second: the least bound on outage that it would meet."}
}

// Rank returns a ranking for each experiment that some cells share.
func Rank(cells []Cell) (all []Ranking) {
	type group struct {
		experiment map[string]string
		cells      []Cell
	}
	var groups []group
	for _, c := range cells {
		own := c.experiment()
		if i := slices.IndexFunc(groups, func(g group) bool { return maps.Equal(g.experiment, own) }); i >= 0 {
			groups[i].cells = append(groups[i].cells, c)
		} else {
			groups = append(groups, group{own, []Cell{c}})
		}
	}
	for _, g := range groups {
		elsewhere := func(c Cell) bool { return !slices.Equal(c.Series.Environments, g.cells[0].Series.Environments) }
		if len(g.experiment) > 0 && slices.ContainsFunc(g.cells, elsewhere) {
			all = append(all, rank(g.cells))
		}
	}
	return all
}

// experiment returns the cell's own settings, but for those that only say where it runs.
func (c Cell) experiment() map[string]string {
	settings := maps.Clone(c.Series.Inputs[c.Series.Address.String()])
	maps.DeleteFunc(settings, func(path, text string) bool {
		ownProcess := strings.HasSuffix(path, ".process") && text == strconv.Quote(c.Series.Program)
		return path == "on" || strings.HasPrefix(path, "on[") || path == "seed" || ownProcess
	})
	return settings
}

func rank(cells []Cell) Ranking {
	r := Ranking{Fault: cells[0].Series.Fault}
	for _, c := range cells {
		r.Standings = append(r.Standings, Standing{Cell: c.withDowntime()})
		if c.Series.Fault != r.Fault {
			r.Fault = kindsIn(c.Series.Fault)
		}
	}
	// One whose holder the fault has missed has not met what the others have.
	field := slices.DeleteFunc(slices.Clone(r.Standings), Standing.spared)
	for i, s := range r.Standings {
		switch {
		case len(field) == 0:
			r.Standings[i].place(r.Standings)
		case s.spared():
			r.Standings[i].Remark = "the fault did not take its holder"
		default:
			r.Standings[i].place(field)
		}
	}
	slices.SortStableFunc(r.Standings, func(a, b Standing) int {
		return cmp.Or(cmp.Compare(cmp.Or(a.Place, math.MaxInt), cmp.Or(b.Place, math.MaxInt)), cmp.Compare(a.typical(), b.typical()))
	})
	return r
}

// kindsIn takes the targets out of a scenario's title.
func kindsIn(title string) string {
	const then = "; then "
	steps := strings.Split(title, then)
	for i, step := range steps {
		steps[i], _, _ = strings.Cut(strings.ReplaceAll(step, ",", " "), " ")
	}
	return strings.Join(steps, then)
}

func (c Cell) withDowntime() Cell {
	c.Runs = slices.Clone(c.Runs)
	for i, run := range c.Runs {
		down := run.value(outage().Name)
		for _, name := range covered(outage().Name, nil, c.Groups()) {
			other := run.Metrics[name] // a run need not have it
			down = Value{max(down.Number, other.Number), cmp.Or(down.Missing, other.Missing)}
		}
		c.Runs[i].Metrics = maps.Clone(run.Metrics)
		c.Runs[i].Metrics[Downtime().Name] = down
	}
	return c
}

func (s Standing) typical() float64 {
	if median, ok := s.Median(Downtime().Name); ok {
		return median
	}
	return math.Inf(1)
}

// spared reports whether the first fault acted on nodes of which none had the VIP.
func (s Standing) spared() bool {
	return slices.ContainsFunc(s.Runs, func(run Run) bool {
		if !run.Judged() || run.Record.Holder == "" || len(run.Record.Injections) == 0 {
			return false
		}
		first := run.Record.Injections[0]
		return len(first.Nodes) > 0 && !first.Moves && !slices.Contains(first.Nodes, run.Record.Holder)
	})
}

// failure says why a cell comes behind all whose runs have recovered, or is empty.
func (s Standing) failure() string {
	for i, run := range s.Runs {
		if why := run.Broken(); why != "" {
			return fmt.Sprintf("run %d: %s", i+1, why)
		}
		if why := run.value(Downtime().Name).Missing; why != "" && run.Judged() {
			return fmt.Sprintf("run %d: %s", i+1, why)
		}
	}
	return ""
}

func (s *Standing) place(all []Standing) {
	if s.Remark = s.failure(); s.Remark == "" && s.Judged() == 0 {
		s.Remark = "it has no valid run"
		return
	}
	own, _ := s.Sample(Downtime().Name)
	failed := s.Remark != ""
	s.Place = 1
	for _, other := range all {
		if other.Series == s.Series || other.Judged() == 0 || other.failure() != "" {
			continue
		}
		theirs, _ := other.Sample(Downtime().Name)
		switch shift, enough := stats.Shift(theirs, own); {
		case failed, enough && tidy(shift.Low) > Tolerance.Seconds():
			s.Place++
		case !enough:
			s.Remark = "too few runs to tell: it takes " + phrase.Count(stats.FewestForShift, "run") + " of each"
		}
	}
}
