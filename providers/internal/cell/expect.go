package cell

import (
	"cmp"
	"errors"
	"math"
	"time"

	"github.com/hashicorp/hcl/v2"

	"vlab/providers/internal/cell/judge"
	"vlab/providers/internal/cell/observe"
	"vlab/providers/internal/cell/record"
	"vlab/schema"
)

var (
	asPredicted = schema.Bool("as_predicted", "Whether each run must lie in the band that the timers predict.")
	expect      = &schema.Nested{Name: "expect", Label: "metric", Occurs: schema.Many, Variants: expectVariants()}
)

func expectVariants() map[string]schema.Block {
	variants := map[string]schema.Block{}
	for _, metric := range judge.Metrics() {
		least, most := bounds(metric.Unit)
		variants[metric.Name] = schema.Block{Doc: metric.Doc, Attrs: []schema.Field{least.field, most.field, asPredicted}}
	}
	return variants
}

// bound is at_least or at_most, whose type follows from the metric's unit.
type bound struct {
	field schema.Field
	// get returns a number in the unit, or nil if the bound is not set.
	get func(*schema.Values) *float64
}

func bounds(unit judge.Unit) (least, most bound) {
	one := func(name, doc string) bound {
		switch unit {
		case judge.Count:
			return boundOf(schema.Int(name, doc, 0, math.MaxInt), func(n int) float64 { return float64(n) })
		case judge.Share:
			return boundOf(schema.Number(name, doc).Check(isShare), func(x float64) float64 { return x })
		default:
			return boundOf(schema.Duration(name, doc), time.Duration.Seconds)
		}
	}
	return one("at_least", "The least that any run may have."), one("at_most", "The most that any run may have.")
}

func isShare(x float64) error {
	if x < 0 || x > 1 {
		return errors.New("a share is a number from 0 to 1")
	}
	return nil
}

func boundOf[T int | float64 | time.Duration](attr schema.Attr[T], number func(T) float64) bound {
	return bound{attr, func(v *schema.Values) *float64 {
		if value, ok := attr.Lookup(v); ok {
			return new(number(value))
		}
		return nil
	}}
}

func expectations(args *schema.Values) []record.Expectation {
	all := []record.Expectation{}
	for _, block := range expect.All(args) {
		metric, _ := judge.Lookup(block.Label())
		least, most := bounds(metric.Unit)
		all = append(all, record.Expectation{Metric: metric.Name, AtLeast: least.get(block), AtMost: most.get(block), AsPredicted: asPredicted.Get(block)})
	}
	return all
}

// outline returns as much of a run's record as a [judge.Scope] reads.
func outline(e observe.Experiment) *record.Run {
	run := &record.Run{Zones: e.Zones()}
	if e.VIP != nil {
		run.Holder = e.VIP.Holder()
	}
	return run
}

func checkExpectation(block *schema.Values, wanted record.Expectation, e observe.Experiment) *hcl.Diagnostic {
	metric, _ := judge.Lookup(wanted.Metric)
	_, predicted := e.Model.Bands[metric.Name]
	switch {
	case !metric.In(outline(e)):
		return block.Errorf(nil, "Nothing to measure", "%s exists only for %s.", metric.Name, metric.Only.Words)
	case wanted.AtLeast == nil && wanted.AtMost == nil && !wanted.AsPredicted:
		return block.Errorf(nil, "Nothing is expected", "Set at_least, at_most or as_predicted = true.")
	case wanted.AtLeast != nil && wanted.AtMost != nil && *wanted.AtLeast > *wanted.AtMost:
		return block.Errorf(nil, "No value can meet this", "at_least is more than at_most.")
	case wanted.AsPredicted && !predicted:
		return block.Errorf(asPredicted, "No prediction for "+metric.Name,
			"There is no model here: %s. Use at_least or at_most.", cmp.Or(e.Model.Unmodelled, "the timers do not decide it"))
	}
	return nil
}
