package cell

import (
	"math"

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
	asked = schema.Enum("vip", "Which VIP the clients use, if the load balancer has one for Services and one for the API server. "+
		"The default is `control_plane` if kube-vip runs as static pods, and `services` if it is a DaemonSet.", forServices, forAPI)
	runs    = schema.Int("runs", "How many runs are judged, in total over all environments.", 1, 10_000).Default(6)
	warmups = schema.Int("warmups", "How many runs come first in each environment, and do not count towards the metrics.", 0, 100).Default(1)
	seed    = schema.Int("seed", "The seed of the random delay before each fault. By default each series of runs has its own seed.", 0, math.MaxInt)

	checkStandbys = schema.Bool("check_standbys", "Whether every run ends with a test of every standby. "+
		"By default vlab tests only [the standbys that the run has disturbed](cells.md#findings). The metrics `repairs` and `failed_standbys` need this argument.")

	verdict = schema.String("verdict", "The cell's [verdict](cells.md#verdicts): `holds`, `fails`, `inconclusive` or `measured`.")
	metrics = schema.Map("metrics", "The median of each metric over the judged runs. Times are in seconds.", schema.Number)
)

// Type implements [plan.Provider].
func (p Provider) Type() *schema.Type {
	where := schema.Refs(on.Name(), "Where the cell runs. On a load balancer, the clients use its VIP. On a cluster, they use a ClusterIP. "+
		"With a list or map of equally configured ones, vlab spreads the runs over them. Each is called an environment.",
		append(p.Balancers(), attr.ClusterType)...).Required()
	return &schema.Type{
		Name: TypeName,
		Doc: "A [cell](cells.md) is one experiment. vlab injects one or more faults while clients send requests, " +
			"repeats that several times, and judges the results.",
		Args: schema.Block{
			Attrs:  []schema.Field{where, asked, runs, warmups, seed, capture, checkStandbys},
			Blocks: []*schema.Nested{workloadBlock, clients, p.faultSchema(), expect},
		},
		Computed: schema.Block{Attrs: []schema.Field{verdict, metrics}},
		Last:     true,
	}
}
