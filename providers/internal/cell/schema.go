package cell

import (
	"fmt"
	"math"
	"time"

	"vlab/internal/lab"
	"vlab/internal/phrase"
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

	verdict = schema.String("verdict", "`holds`, `fails`, `inconclusive` or `measured`.")
	metrics = schema.Map("metrics", "The median of each metric over the judged runs. Times are in seconds.", schema.Number)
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
