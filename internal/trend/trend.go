// Package trend follows each cell's metrics over builds, and finds where they shifted.
// docs/history.md describes the method.
package trend

import (
	"cmp"
	"math"
	"slices"

	"vlab/internal/judge"
	"vlab/internal/stats"
	"vlab/schema"
)

// Cell is the history of one cell.
type Cell struct {
	Address schema.Addr
	// Builds has those that ran the cell, from old to new.
	Builds  []Build
	Metrics []Metric
	// Shifts is in the order of the builds.
	Shifts []Shift
	// Needed is the number of builds with valid runs that it takes to confirm any shift, or zero if there are enough.
	Needed int
}

// Verdict is that of the build that ran last. Without a valid run, it is inconclusive at best.
func (c Cell) Verdict() judge.Verdict {
	last := c.Builds[len(c.Builds)-1]
	if last.Judged() == 0 {
		return judge.Inconclusive.Worse(last.Verdict)
	}
	return judge.Measured.Worse(last.Verdict)
}

// Metric is one of a cell's main or expected metrics.
type Metric struct {
	judge.Metric
	// Samples has one for each of the cell's builds. It is empty where the build says nothing of the metric.
	Samples []Sample
	// Levels has the stretches of builds between the metric's shifts.
	Levels  []Level
	Finding Finding
}

// Finding is what the builds say of a metric.
type Finding string

// The findings. A metric with shifts of both kinds is Unconfirmed, which is the later one.
const (
	Shifted     Finding = "shifted"
	Unconfirmed Finding = "unconfirmed"
	NoShift     Finding = "no shift found"
	TooFew      Finding = "too few builds"
)

// Sample is the values of some judged runs, from low to high. A run without a value is +Inf.
type Sample []float64

// Median is +Inf if half of the runs have no value. The sample must not be empty.
func (s Sample) Median() float64 { return math.Round(stats.Median(s)*1e9) / 1e9 }

// Numbers returns the values that exist.
func (s Sample) Numbers() []float64 {
	end, _ := slices.BinarySearch(s, math.Inf(1))
	return s[:end]
}

// Lacking returns the number of runs without a value.
func (s Sample) Lacking() int { return len(s) - len(s.Numbers()) }

func pooled(samples []Sample) Sample { return slices.Sorted(slices.Values(slices.Concat(samples...))) }

// Level is the runs of the builds from First to Last, which are places in [Cell.Builds].
type Level struct {
	First, Last int
	Sample
}

// Shift is a lasting change in some metrics. Its numbers of builds are places in [Cell.Builds].
type Shift struct {
	// Build is the first at the new level. The noise leaves room for any from Earliest to Latest.
	Build, Earliest, Latest int
	// Previous is the last build before Earliest that measured the metric.
	Previous int
	// Confirmed is set if the test rules out chance. Otherwise the newest builds only stand clear of the earlier
	// ones, and More like them would confirm it. More is zero if no number of builds is sure to.
	Confirmed bool
	More      int
	Moves     []Move
	// Changes has what differs between the builds Previous and Latest.
	Changes []Change
}

// Move is what a shift did to one metric.
type Move struct {
	Metric        judge.Metric
	Before, After Level
	Worse         bool
	// Missing says why the first run without a value has none, if there is such a run.
	Missing string
}

// Worse reports whether any metric got worse.
func (s Shift) Worse() bool {
	return slices.ContainsFunc(s.Moves, func(m Move) bool { return m.Worse })
}

// Moved reports whether a metric is among the shift's.
func (s Shift) Moved(m judge.Metric) bool {
	return slices.ContainsFunc(s.Moves, func(move Move) bool { return move.Metric.Name == m.Name })
}

// Of returns the history of each cell among some series, in the order of addresses. A run counts once, however
// many copies of its series have it.
func Of(series []judge.Cell) (cells []Cell) {
	byAddress := map[schema.Addr][]judge.Cell{}
	for _, s := range series {
		byAddress[s.Series.Address] = append(byAddress[s.Series.Address], s)
	}
	test := newTest()
	for addr, own := range byAddress {
		if builds := buildsOf(own); len(builds) > 0 {
			c := Cell{Address: addr, Builds: builds, Metrics: metricsOf(own, builds)}
			c.findShifts(test)
			cells = append(cells, c)
		}
	}
	slices.SortFunc(cells, func(a, b Cell) int { return a.Address.Compare(b.Address) })
	return cells
}

func metricsOf(series []judge.Cell, builds []Build) (metrics []Metric) {
	main := map[string]bool{}
	for _, s := range series {
		for _, m := range s.Main() {
			main[m.Name] = true
		}
	}
	for _, m := range judge.Metrics(judge.GroupsOf(series...)...) {
		if !main[m.Name] {
			continue
		}
		own := Metric{Metric: m}
		for _, b := range builds {
			own.Samples = append(own.Samples, b.sample(m))
		}
		if len(own.measured()) > 0 {
			metrics = append(metrics, own)
		}
	}
	return metrics
}

// measured returns the places of the builds that have a sample.
func (m Metric) measured() (places []int) {
	for i, s := range m.Samples {
		if len(s) > 0 {
			places = append(places, i)
		}
	}
	return places
}

func (c *Cell) findShifts(t *test) {
	newest := c.Builds[len(c.Builds)-1]
	// A metric that never varies cannot raise a false alarm, and takes no share of them.
	varying, most := 0, 0
	for _, m := range c.Metrics {
		all := pooled(m.Samples)
		if toleranceOf(m.Metric, newest).exceeded(all[0], all[len(all)-1]) {
			varying++
		}
		most = max(most, len(m.measured()))
	}
	alpha := falseAlarms / float64(max(varying, 1))
	if needed := t.fewest(most, alpha); needed > most {
		c.Needed = needed
	}
	var shifts []Shift
	for i := range c.Metrics {
		shifts = append(shifts, c.shiftsOf(&c.Metrics[i], t, alpha)...)
	}
	c.Shifts = c.joined(shifts)
	for i, s := range c.Shifts {
		c.Shifts[i].Changes = changes(c.Builds[s.Previous], c.Builds[s.Latest])
	}
}

// shiftsOf also gives the metric its levels and its finding.
func (c *Cell) shiftsOf(m *Metric, t *test, alpha float64) (shifts []Shift) {
	places := m.measured()
	samples := slices.DeleteFunc(slices.Clone(m.Samples), func(s Sample) bool { return len(s) == 0 })
	cuts := newSearch(t, samples, toleranceOf(m.Metric, c.Builds[len(c.Builds)-1])).cuts(alpha)

	start := 0
	for _, next := range append(slices.Clone(cuts), cut{at: len(samples)}) {
		m.Levels = append(m.Levels, Level{places[start], places[next.at-1], pooled(samples[start:next.at])})
		start = next.at
	}
	if m.Finding = NoShift; t.fewest(len(samples), alpha) > len(samples) {
		m.Finding = TooFew
	}
	for i, cut := range cuts {
		if m.Finding = Shifted; !cut.confirmed {
			m.Finding = Unconfirmed
		}
		before, after := m.Levels[i], m.Levels[i+1]
		missing := cmp.Or(c.whyMissing(m, after), c.whyMissing(m, before))
		shifts = append(shifts, Shift{
			Build: places[cut.at], Earliest: places[cut.earliest], Latest: places[cut.latest], Previous: places[cut.earliest-1],
			Confirmed: cut.confirmed, More: cut.more, Moves: []Move{{m.Metric, before, after, worse(before.Sample, after.Sample), missing}},
		})
	}
	return shifts
}

func (c *Cell) whyMissing(m *Metric, l Level) string {
	for i := l.First; i <= l.Last; i++ {
		for _, run := range c.Builds[i].Runs {
			if reason := run.Metrics[m.Name].Missing; reason != "" && run.Judged() && len(m.Samples[i]) > 0 {
				return reason
			}
		}
	}
	return ""
}

// joined makes one of the shifts of several metrics that may be at one build. The sharpest of them gives the place.
func (c *Cell) joined(shifts []Shift) (all []Shift) {
	slices.SortStableFunc(shifts, func(a, b Shift) int { return cmp.Compare(a.Latest-a.Earliest, b.Latest-b.Earliest) })
	for _, s := range shifts {
		i := slices.IndexFunc(all, func(other Shift) bool {
			return other.Confirmed == s.Confirmed && other.Earliest <= s.Latest && s.Earliest <= other.Latest && !other.Moved(s.Moves[0].Metric)
		})
		if i < 0 {
			all = append(all, s)
		} else {
			all[i].Moves = append(all[i].Moves, s.Moves...)
		}
	}
	place := func(move Move) int {
		return slices.IndexFunc(c.Metrics, func(m Metric) bool { return m.Name == move.Metric.Name })
	}
	for _, s := range all {
		slices.SortFunc(s.Moves, func(a, b Move) int { return cmp.Compare(place(a), place(b)) })
	}
	slices.SortStableFunc(all, func(a, b Shift) int { return cmp.Compare(a.Build, b.Build) })
	return all
}
