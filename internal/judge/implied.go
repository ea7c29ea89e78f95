package judge

import (
	"math"
	"slices"

	"vlab/internal/record"
)

// covers has the metrics that an upper bound on another one bounds too.
var covers = map[string][]Metric{
	outage().Name:        {healOutage(), newcomerOutage(), unclaimed()},
	networkOutage().Name: {healOutage(), newcomerOutage(), unclaimed()},
	blackout().Name:      {unclaimed()},
}

// Implied returns what an upper bound on the time that clients are down also asks of the metrics in which other
// clients are: those that come during the heal, those that have no connection or no ARP entry, and those that wait
// instead of failing. A cell's own upper bound on one of them wins, for the clients that it is about.
func Implied(expected []record.Expectation, predictions map[string]record.Band, groups []record.Group) (implied []Implication) {
	for _, e := range expected {
		for _, metric := range covered(e.Metric, expected, groups) {
			most := math.Inf(1)
			if band, ok := predictions[e.Metric]; ok && e.AsPredicted {
				most = tidy(max(band.High, predictions[metric].High) + Tolerance.Seconds())
			}
			if e.AtMost != nil {
				most = min(most, *e.AtMost)
			}
			if !math.IsInf(most, 1) {
				implied = append(implied, Implication{record.Expectation{Metric: metric, AtMost: &most, OfMedian: e.OfMedian}, e.Metric})
			}
			if e.Baseline != nil {
				implied = append(implied, Implication{record.Expectation{Metric: metric, Baseline: e.Baseline}, e.Metric})
			}
		}
	}
	return implied
}

// covered returns the metrics that a bound on one extends to, without those that the cell bounds itself.
func covered(bounded string, expected []record.Expectation, groups []record.Group) (names []string) {
	group, plain := record.Unqualify(bounded)
	if group != "" {
		groups = slices.DeleteFunc(slices.Clone(groups), func(g record.Group) bool { return g.Name != group })
	}
	own := func(m Metric, group string) bool {
		return slices.ContainsFunc(expected, func(e record.Expectation) bool {
			return e.BoundsAbove() && (e.Metric == m.Name || e.Metric == record.Qualify(group, m.Name))
		})
	}
	for _, m := range covers[plain] {
		switch {
		case own(m, group):
		case !m.OfClients:
			names = append(names, m.Name)
		case !slices.ContainsFunc(groups, func(g record.Group) bool { return own(m, g.Name) }):
			names = append(names, record.Qualify(group, m.Name))
		default:
			for _, g := range groups {
				if !own(m, g.Name) {
					names = append(names, record.Qualify(g.Name, m.Name))
				}
			}
		}
	}
	for _, g := range groups {
		if (plain == outage().Name || plain == networkOutage().Name) && patient(g) && !own(blackout(), g.Name) && (!g.Held || !own(connectionStall(), g.Name)) {
			names = append(names, record.Qualify(g.Name, blackout().Name))
		}
	}
	return names
}

// Implication is an expectation that follows from the one of another metric.
type Implication struct {
	record.Expectation
	From string
}

// expectImplied returns the implied expectations that have something to add to the verdict so far.
func (c Cell) expectImplied(baselines []Cell) (missed []Expectation) {
	for _, e := range Implied(c.Series.Expectations, c.Series.Predictions, c.Groups()) {
		m, _ := Lookup(e.Metric)
		if !c.Has(m) {
			continue
		}
		// A blackout that failures explain is judged by the bounds on those.
		if m.Plain().Name == blackout().Name && !c.hidesWait(m.Group) {
			continue
		}
		judged := c.expect(e.Expectation, baselines)
		explained := len(judged.BrokenBy) > 0 && !slices.ContainsFunc(judged.BrokenBy, func(i int) bool { return c.Runs[i].Unrecovered == "" })
		switch {
		case judged.Verdict == Holds, explained:
		case judged.Verdict == Inconclusive && (c.Verdict != Holds || e.Baseline != nil && c.withinMargin(e, baselines)):
		default:
			judged.Reason = "the bound on " + e.From + " applies here too: " + judged.Reason
			missed = append(missed, judged)
		}
	}
	return missed
}

// withinMargin reports whether the median is no worse than the baseline allows, in this metric or in the one that
// was bounded. The number of runs was chosen for that one, and need not decide another comparison.
func (c Cell) withinMargin(e Implication, baselines []Cell) bool {
	own, ok := c.Median(e.Metric)
	return ok && slices.ContainsFunc(baselines, func(base Cell) bool {
		same, _ := base.Median(e.Metric)
		bounded, _ := base.Median(e.From)
		return base.Series.ID == e.Baseline.Series && own <= max(same, bounded)+e.Baseline.WorseBy
	})
}
