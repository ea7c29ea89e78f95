package tune

import (
	"slices"

	"vlab/internal/judge"
	"vlab/internal/record"
)

// Prediction is what the models say of one cell under one combination.
type Prediction struct {
	Bands map[string]record.Band
	// Harms has the metrics without a band that are above zero at some phase of the timers.
	Harms []string
	// Groups are the cell's clients.
	Groups []record.Group
}

// Foresee returns an expectation that the models are sure a cell breaks, or nil. Without one, doubt is set unless they
// are sure that it meets all.
func Foresee(expected []record.Expectation, p Prediction) (broken *record.Expectation, doubt bool) {
	for i, e := range expected {
		breaks, meets := p.decide(e)
		if breaks {
			return &expected[i], false
		}
		doubt = doubt || !meets
	}
	for _, e := range judge.Implied(expected, p.Bands, p.Groups) {
		breaks, meets := p.decide(e.Expectation)
		if breaks {
			return new(e.Expectation), false
		}
		// Some implied metrics never have a band, and most runs do not have them at all.
		_, banded := p.Bands[e.Metric]
		doubt = doubt || banded && !meets
	}
	return nil, doubt
}

func (p Prediction) decide(e record.Expectation) (breaks, meets bool) {
	band, banded := p.Bands[e.Metric]
	if !banded {
		// Runs may miss the phase that does the harm however many there are, so they must not be asked.
		harmed := e.AtMost != nil && *e.AtMost == 0 && !e.OfMedian && slices.Contains(p.Harms, e.Metric)
		return harmed || e.AsPredicted, false
	}
	var slack float64
	if metric, _ := judge.Lookup(e.Metric); metric.Unit == judge.Seconds {
		slack = judge.Tolerance.Seconds()
	}
	breaks = e.AtMost != nil && band.Low-slack > *e.AtMost || e.AtLeast != nil && band.High+slack < *e.AtLeast
	// Whether the models are right is not for them to say.
	return breaks, !e.AsPredicted && (e.AtMost == nil || band.High <= *e.AtMost) && (e.AtLeast == nil || band.Low >= *e.AtLeast)
}
