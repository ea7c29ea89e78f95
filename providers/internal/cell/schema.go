package cell

import (
	"fmt"
	"math"
	"time"

	"vlab/internal/phrase"
	"vlab/providers/internal/cell/fault"
	"vlab/providers/internal/cell/judge"
	"vlab/providers/internal/lab"
	"vlab/schema"
)

// TypeName is the name of the block type.
const TypeName = "cell"

var (
	on = schema.Refs("on", "Where the cell runs: a kube_vip, whose VIP the clients use, or a cluster, where they use a ClusterIP. "+
		"The runs are dealt out over a list or map of equally configured ones.", lab.KubeVIPType, lab.ClusterType).Required()
	runs    = schema.Int("runs", "How many runs are judged, over all environments.", 1, 10_000).Default(6)
	warmups = schema.Int("warmups", "How many unjudged runs come first in each environment.", 0, 100).Default(1)
	seed    = schema.Int("seed", "The seed of the random delay before each fault. Without one, each series has its own.", 0, math.MaxInt)

	replicas       = schema.Int("replicas", "How many replicas serve.", 1, 100).Default(2)
	onFaultedNodes = schema.Bool("on_faulted_nodes", "Whether replicas may run on the nodes that the fault takes. "+
		"The default is false with a VIP, which isolates its failover, and true without.")
	workload = &schema.Nested{Name: "workload", Body: schema.Block{
		Doc: "vlab's own HTTP server.", Attrs: []schema.Field{replicas, onFaultedNodes},
	}}

	count   = schema.Int("count", "How many clients, each in a container of its own.", 1, 50).Default(3)
	every   = schema.Duration("every", "The time between two requests of one client.").Default(20 * time.Millisecond).Check(between(time.Millisecond, 10*time.Second))
	timeout = schema.Duration("timeout", "How long a request may take.").Default(time.Second).Check(between(10*time.Millisecond, 30*time.Second))
	from    = schema.Enum("from", "Where the clients are. The default is outside with a VIP, and on the nodes without.", outside, onNodes)
	clients = &schema.Nested{Name: "clients", Body: schema.Block{
		Doc:   "Open-loop HTTP clients. Each request has a new connection.",
		Attrs: []schema.Field{count, every, timeout, from},
	}}

	hold = schema.Duration("hold", "How long the fault lasts. Without it, until the clients have recovered and stayed so, within a cap from the model.").
		Check(between(time.Second, time.Hour))
	faultBlock = &schema.Nested{Name: "fault", Label: "fault", Occurs: schema.Once, Variants: faultVariants()}

	asPredicted = schema.Bool("as_predicted", "Whether each run must lie in the band that the timers predict.")
	expect      = &schema.Nested{Name: "expect", Label: "metric", Occurs: schema.Many, Variants: expectVariants()}

	verdict = schema.String("verdict", "`holds`, `fails`, `inconclusive` or `measured`.")
	metrics = schema.Map("metrics", "The median of each metric over the judged runs. Times are in seconds.", schema.Number)
)

// The choices of from.
const (
	outside = "outside"
	onNodes = "nodes"
)

// Type implements [plan.Provider].
func (Provider) Type() *schema.Type {
	return &schema.Type{
		Name: TypeName,
		Doc:  "One experiment: a fault under load, repeated and judged.",
		Args: schema.Block{
			Attrs:  []schema.Field{on, runs, warmups, seed},
			Blocks: []*schema.Nested{workload, clients, faultBlock, expect},
		},
		Computed: schema.Block{Attrs: []schema.Field{verdict, metrics}},
		Last:     true,
	}
}

func between(least, most time.Duration) func(time.Duration) error {
	return func(d time.Duration) error {
		if d < least || d > most {
			return fmt.Errorf("it must be from %s to %s", phrase.Duration(least), phrase.Duration(most))
		}
		return nil
	}
}

func faultVariants() map[string]schema.Block {
	variants := map[string]schema.Block{}
	for _, kind := range fault.Kinds() {
		variants[kind.Name] = schema.Block{Doc: kind.Doc, Attrs: append(kind.Args, hold)}
	}
	return variants
}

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
	// get returns seconds or a count, or nil if the bound is not set.
	get func(*schema.Values) *float64
}

func bounds(unit judge.Unit) (least, most bound) {
	one := func(name, doc string) bound {
		if unit == judge.Count {
			return boundOf(schema.Int(name, doc, 0, math.MaxInt), func(n int) float64 { return float64(n) })
		}
		return boundOf(schema.Duration(name, doc), time.Duration.Seconds)
	}
	return one("at_least", "The least that any run may have."), one("at_most", "The most that any run may have.")
}

func boundOf[T int | time.Duration](attr schema.Attr[T], number func(T) float64) bound {
	return bound{attr, func(v *schema.Values) *float64 {
		if value, ok := attr.Lookup(v); ok {
			return new(number(value))
		}
		return nil
	}}
}
