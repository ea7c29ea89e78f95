package explain

import (
	"fmt"

	"vlab/internal/judge"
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

// Oddities returns a list for each of a cell's runs, which is empty unless the run is judged and odd.
func Oddities(c judge.Cell) [][]Oddity {
	all := make([][]Oddity, len(c.Runs))
	for _, m := range c.Metrics() {
		band, predicted := c.Series.Predictions[m.Name]
		for i, run := range c.Runs {
			v, slack := run.Metrics[m.Name], judge.Tolerance.Seconds()
			if !predicted || !run.Judged() || v.Missing != "" || band.Low-slack <= v.Number && v.Number <= band.High+slack {
				continue
			}
			odd := Oddity{Metric: m.Name, Text: fmt.Sprintf("%s is %s, outside its predicted %s to %s",
				m.Name, m.Unit.Format(v.Number), m.Unit.Format(band.Low), m.Unit.Format(band.High))}
			if len(all[i]) == 0 {
				odd.Evidence = []string{NoEvidence}
			}
			all[i] = append(all[i], odd)
		}
	}
	return all
}
