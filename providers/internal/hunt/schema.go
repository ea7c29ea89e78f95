package hunt

import (
	"errors"
	"math"
	"time"

	"vlab/providers/internal/attr"
	"vlab/schema"
)

// TypeName is the name of the block type.
const TypeName = "hunt"

var (
	// on reads the argument. The types that it can name depend on the load balancers.
	on        = schema.Ref("on", "")
	maxFaults = schema.Int("max_faults", "The most faults that one scenario has.", 1, 6).Default(3)
	budget    = schema.Duration("budget", "How long the hunt may take, summed over all applies and all shards. "+
		"If you raise it, the same hunt goes on.").Default(10 * time.Minute).Check(attr.Between(time.Minute, 7*24*time.Hour))
	seed      = schema.Int("seed", "The seed of the random scenarios. Another seed starts another hunt.", 0, math.MaxInt).Default(1)
	scenarios = schema.Int("scenarios", "How many scenarios to judge, summed over all shards. By default the hunt goes on until `budget` is spent. "+
		"The runs that repeat and shrink a violation do not count.", 1, 100_000)
	faults = schema.Strings("faults", "The kinds of [fault](faults.md) to draw from. "+
		"The default is [all that suit a hunt](hunt.md#what-it-plays) and the load balancer.").Check(checkNotEmpty)

	verdict  = schema.String("verdict", "The hunt's [verdict](hunt.md#verdicts): `holds`, `fails` or `inconclusive`.")
	findings = schema.Int("findings", "How many findings it has, after like ones are merged.", 0, math.MaxInt)
)

// Type implements [plan.Provider].
func (p Provider) Type() *schema.Type {
	where := schema.Ref(on.Name(), "The load balancer to hunt in.", p.cells.Balancers()...).Required()
	return &schema.Type{
		Name: TypeName,
		Doc: "A [hunt](hunt.md) plays random scenarios of faults, and checks after each that the load balancer has come back whole. " +
			"It shrinks each violation, and prints it as a cell. Its `workload` and `clients` blocks are a cell's.",
		Args: schema.Block{
			Attrs:  []schema.Field{where, p.shared.VIP, maxFaults, budget, seed, scenarios, faults},
			Blocks: []*schema.Nested{p.shared.Workload, p.shared.Clients},
		},
		Computed: schema.Block{Attrs: []schema.Field{verdict, findings}},
		Last:     true,
	}
}

func checkNotEmpty(kinds []string) error {
	if len(kinds) == 0 {
		return errors.New("it must name at least one kind of fault. Remove it to draw from all")
	}
	return nil
}
