package explain

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"vlab/internal/judge"
	"vlab/internal/phrase"
	"vlab/internal/record"
)

// Oddity is a metric by which a run stands out.
type Oddity struct {
	Metric string
	// Text says how: "outage is 14.2s, above its predicted 4s to 9.4s".
	Text string
	// Evidence has what else the record shows of the run. A line that an earlier oddity of the run has is not repeated,
	// and the first oddity has at least [NoEvidence].
	Evidence []string
}

// NoEvidence is the only evidence of a run whose record shows nothing else unusual.
const NoEvidence = "no evidence in the record"

// Oddities returns a list for each of a cell's runs, which is empty unless the run is judged and odd. Where one
// metric is odd for several groups of clients, the list has the group that is farthest out.
func Oddities(c judge.Cell) [][]Oddity {
	found := make([][]deviation, len(c.Runs))
	compared := comparedMetrics(c)
	for _, m := range c.Metrics() {
		rule := newRule(c, m, compared[m.Name])
		if rule.band == nil && rule.bulks == nil {
			continue
		}
		for i, run := range c.Runs {
			if d, odd := rule.check(run); odd {
				found[i] = append(found[i], d)
			}
		}
	}
	all, usual := make([][]Oddity, len(c.Runs)), newPeers(c, found)
	for i, deviations := range found {
		if deviations == nil {
			continue
		}
		deviations = worstOfEach(deviations)
		for j, evidence := range usual.evidence(i, deviations) {
			all[i] = append(all[i], Oddity{deviations[j].metric.Name, deviations[j].text, evidence})
		}
	}
	return all
}

// comparedMetrics names the times that a report shows run by run. Counts follow the times, or take too few values to have a spread.
func comparedMetrics(c judge.Cell) map[string]bool {
	names, groups := map[string]bool{}, judge.GroupsOf(c)
	for _, m := range c.Main() {
		names[m.Name] = m.Unit == judge.Seconds
	}
	for _, m := range c.ByGroup() {
		for _, group := range groups {
			names[record.Qualify(group, m.Name)] = m.Unit == judge.Seconds
		}
	}
	return names
}

// deviation is an [Oddity] without its evidence.
type deviation struct {
	metric judge.Metric
	text   string
	// by is how far the value lies above the band or the peers. It is negative below them. Both are +Inf for what did not end.
	value, by float64
}

// rule says which values of a metric are odd in a cell.
type rule struct {
	metric judge.Metric
	// band is nil without a prediction.
	band  *record.Band
	bulks []bulk
}

func newRule(c judge.Cell, m judge.Metric, compared bool) rule {
	r := rule{metric: m}
	if band, ok := c.Series.Predictions[m.Name]; ok {
		r.band = &band
	}
	if compared {
		values, _ := c.Sample(m.Name)
		r.bulks = bulksOf(values)
	}
	return r
}

func (r rule) check(run judge.Run) (d deviation, odd bool) {
	m := r.metric
	v, measured := run.Metrics[m.Name]
	if !measured || !run.Judged() {
		return d, false
	}
	if v.Missing != "" {
		if r.band == nil || run.Unrecovered == "" || v.Missing != run.Unrecovered {
			return d, false
		}
		text := fmt.Sprintf("%s did not end, and its predicted band is %s", m.Name, r.span(r.band.Low, r.band.High))
		return deviation{m, text, math.Inf(1), math.Inf(1)}, true
	}
	worded := func(format string, low, high float64) deviation {
		by := beyond(v.Number, low, high)
		return deviation{m, m.Name + " is " + m.Unit.Format(v.Number) + fmt.Sprintf(format, side(by), r.span(low, high)), v.Number, by}
	}
	// The margin keeps the noise of a sum from deciding at the very edge, where as_predicted holds.
	if r.band != nil && math.Abs(beyond(v.Number, r.band.Low, r.band.High)) > judge.Tolerance.Seconds()+1e-10 {
		return worded(", %s its predicted %s", r.band.Low, r.band.High), true
	}
	for _, b := range r.bulks {
		if low, high, far := b.far(v.Number); far && (r.band == nil || b.overridesBand) {
			return worded(", far %s the %s of most other runs", low, high), true
		}
	}
	return d, false
}

func (r rule) span(low, high float64) string {
	from, to := r.metric.Unit.Format(low), r.metric.Unit.Format(high)
	if from == to {
		return from
	}
	return from + " to " + to
}

// beyond returns the distance of x from a range, with its sign.
func beyond(x, low, high float64) float64 { return x - min(max(x, low), high) }

func side(by float64) string {
	if by < 0 {
		return "below"
	}
	return "above"
}

// worstOfEach keeps one deviation of each metric, whichever groups of clients have it.
func worstOfEach(all []deviation) (worst []deviation) {
	for rest := all; len(rest) > 0; {
		name := rest[0].metric.Plain().Name
		same := func(d deviation) bool { return d.metric.Plain().Name == name }
		own := slices.DeleteFunc(slices.Clone(rest), func(d deviation) bool { return !same(d) })
		rest = slices.DeleteFunc(rest, same)
		// The value over all groups is that of one of them.
		if len(own) > 1 && own[0].metric.Group == "" {
			own = own[1:]
		}
		d := slices.MaxFunc(own, func(a, b deviation) int { return cmp.Compare(math.Abs(a.by), math.Abs(b.by)) })
		if len(own) > 1 {
			d.text += " (odd for " + phrase.Count(len(own)-1, "more group") + " too)"
		}
		worst = append(worst, d)
	}
	return worst
}
