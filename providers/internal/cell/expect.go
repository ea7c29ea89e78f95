package cell

import (
	"errors"
	"math"
	"time"

	"vlab/internal/judge"
	"vlab/internal/record"
	"vlab/schema"
)

const ofEvery, ofMedian = "every", "median"

var (
	asPredicted = schema.Bool("as_predicted", "Whether the metric must lie in the range that vlab [predicts from the timers](models.md).")
	of          = schema.Enum("of", "What must meet `at_least`, `at_most` and `as_predicted`. The default is `every` run. "+
		"With `median`, [the median's whole 95% interval](statistics.md#medians) must meet them.",
		ofEvery, ofMedian)
	baseline = schema.Peer("baseline", "Another cell to [compare with](statistics.md#baselines). "+
		"This cell's median may exceed the other cell's by at most `worse_by`.", TypeName)
	whose  = schema.String("clients", "The name of a `clients` block, to judge only those clients. By default the metric covers all clients.")
	expect = &schema.Nested{Name: "expect", Label: "metric", Occurs: schema.Many, Variants: expectVariants()}
)

func expectVariants() map[string]schema.Block {
	variants := map[string]schema.Block{}
	for _, metric := range judge.Metrics() {
		b := boundsIn[metric.Unit]
		variants[metric.Name] = schema.Block{Doc: metric.Doc, Attrs: []schema.Field{whose, b.least.field, b.most.field, asPredicted, of, baseline, b.worseBy.field}}
	}
	return variants
}

// bound is an argument whose type follows from the metric's unit.
type bound struct {
	field schema.Field
	// get returns a number in the unit, or nil if the bound is not set.
	get func(*schema.Values) *float64
}

// bounds are those that an expect block takes.
type bounds struct{ least, most, worseBy bound }

var boundsIn = map[judge.Unit]bounds{
	judge.Seconds: boundsOf(func(name, doc string) bound { return boundOf(schema.Duration(name, doc), time.Duration.Seconds) }),
	judge.Count: boundsOf(func(name, doc string) bound {
		return boundOf(schema.Int(name, doc, 0, math.MaxInt), func(n int) float64 { return float64(n) })
	}),
	judge.Share: boundsOf(func(name, doc string) bound {
		return boundOf(schema.Number(name, doc).Check(isShare), func(x float64) float64 { return x })
	}),
}

func boundsOf(declare func(name, doc string) bound) bounds {
	return bounds{
		declare("at_least", "The lowest value that the metric may have."), declare("at_most", "The highest value that the metric may have."),
		declare("worse_by", "How much higher this cell's median may be than the median of `baseline`. The default is 0."),
	}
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

// Expectations returns a cell's expect blocks.
func Expectations(args *schema.Values) []record.Expectation {
	all := []record.Expectation{}
	for _, block := range expect.All(args) {
		all = append(all, expectationOf(block))
	}
	return all
}

func expectationOf(block *schema.Values) record.Expectation {
	metric, _ := judge.Lookup(block.Label())
	b := boundsIn[metric.Unit]
	e := record.Expectation{
		Metric:  record.Qualify(whose.Get(block), metric.Name),
		AtLeast: b.least.get(block), AtMost: b.most.get(block), AsPredicted: asPredicted.Get(block), OfMedian: of.Get(block) == ofMedian,
	}
	if addr, ok := baseline.Lookup(block); ok {
		e.Baseline = &record.Baseline{Address: addr}
		if margin := b.worseBy.get(block); margin != nil {
			e.Baseline.WorseBy = *margin
		}
	}
	return e
}
