package cell

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"vlab/internal/phrase"
	"vlab/providers/internal/attr"
	"vlab/schema"
)

// TypeName is the name of the block type.
const TypeName = "cell"

// The choices of vip.
const forServices, forAPI = "services", "control_plane"

var (
	// on reads the argument. The types that it can name depend on the load balancers.
	on    = schema.Refs("on", "")
	asked = schema.Enum("vip", "Which VIP the clients ask, if the load balancer has both. "+
		"The default is the API server's for static pods, and a Service's for a DaemonSet.", forServices, forAPI)
	runs    = schema.Int("runs", "How many runs are judged, over all environments.", 1, 10_000).Default(6)
	warmups = schema.Int("warmups", "How many unjudged runs come first in each environment.", 0, 100).Default(1)
	seed    = schema.Int("seed", "The seed of the random delay before each fault. Without one, each series has its own.", 0, math.MaxInt)

	verdict = schema.String("verdict", "`holds`, `fails`, `inconclusive` or `measured`.")
	metrics = schema.Map("metrics", "The median of each metric over the judged runs. Times are in seconds.", schema.Number)
)

// Type implements [plan.Provider].
func (p Provider) Type() *schema.Type {
	where := schema.Refs(on.Name(), "Where the cell runs: a load balancer, whose VIP the clients use, or a cluster, where they use a ClusterIP. "+
		"The runs are dealt out over a list or map of equally configured ones.", append(slices.Sorted(maps.Keys(p.balancers)), attr.ClusterType)...).Required()
	return &schema.Type{
		Name: TypeName,
		Doc:  "One experiment: one or more faults under load, repeated and judged.",
		Args: schema.Block{
			Attrs:  []schema.Field{where, asked, runs, warmups, seed, capture},
			Blocks: []*schema.Nested{workloadBlock, clients, p.faultSchema(), expect},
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
