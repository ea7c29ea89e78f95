package cell

import (
	"errors"
	"math"
	"time"

	"vlab/providers/internal/cell/judge"
	"vlab/providers/internal/cell/record"
	"vlab/schema"
)

const ofEvery, ofMedian = "every", "median"

var (
	asPredicted = schema.Bool("as_predicted", "Whether it must lie in the band that the timers predict.")
	of          = schema.Enum("of", "What must meet the bounds and the band: every run, unless this is set, or the median with its whole 95% interval.",
		ofEvery, ofMedian)
	baseline = schema.Peer("baseline", "A cell whose median this one's must not exceed by more than `worse_by`.", TypeName)
	expect   = &schema.Nested{Name: "expect", Label: "metric", Occurs: schema.Many, Variants: expectVariants()}
)

func expectVariants() map[string]schema.Block {
	variants := map[string]schema.Block{}
	for _, metric := range judge.Metrics() {
		least, most, worseBy := bounds(metric.Unit)
		variants[metric.Name] = schema.Block{Doc: metric.Doc, Attrs: []schema.Field{least.field, most.field, asPredicted, of, baseline, worseBy.field}}
	}
	return variants
}

// bound is an argument whose type follows from the metric's unit.
type bound struct {
	field schema.Field
	// get returns a number in the unit, or nil if the bound is not set.
	get func(*schema.Values) *float64
}

func bounds(unit judge.Unit) (least, most, worseBy bound) {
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
	return one("at_least", "The least that it may be."), one("at_most", "The most that it may be."),
		one("worse_by", "How much higher than the baseline's the median may be. Without it, not at all.")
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
		all = append(all, expectationOf(block))
	}
	return all
}

func expectationOf(block *schema.Values) record.Expectation {
	metric, _ := judge.Lookup(block.Label())
	least, most, worseBy := bounds(metric.Unit)
	e := record.Expectation{
		Metric: metric.Name, AtLeast: least.get(block), AtMost: most.get(block), AsPredicted: asPredicted.Get(block), OfMedian: of.Get(block) == ofMedian,
	}
	if addr, ok := baseline.Lookup(block); ok {
		e.Baseline = &record.Baseline{Address: addr}
		if margin := worseBy.get(block); margin != nil {
			e.Baseline.WorseBy = *margin
		}
	}
	return e
}
