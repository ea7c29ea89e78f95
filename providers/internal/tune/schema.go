package tune

import (
	"time"

	"vlab/providers/internal/attr"
	"vlab/providers/internal/cell"
	"vlab/schema"
)

// TypeName is the name of the block type.
const TypeName = "tune"

var (
	// on reads the argument. The types that it can name depend on the load balancers.
	on       = schema.Ref("on", "")
	minimize = schema.String("minimize", "The [metric](faults.md#metrics) whose median should be as low as possible. "+
		"`NAME.METRIC` is that of one `clients` block.").Default("outage")
	of     = schema.Definition("of", "The cell that measures the metric. Its `expect` blocks must hold too.", cell.TypeName).Required()
	keep   = schema.Definitions("keep", "Other cells that must hold.", cell.TypeName)
	budget = schema.Duration("budget", "How long the search may take, summed over all applies. A larger budget continues it.").
		Default(15 * time.Minute).Check(attr.Between(time.Minute, 24*time.Hour))
	vary = schema.Map("vary", "The values to try for each [setting](tune.md#what-can-vary). "+
		"A key names an argument of the load balancer, or a variable as `\"var.NAME\"`.", schema.Strings).Required()

	verdict = schema.String("verdict", "The tune's [verdict](tune.md#the-answer): `holds`, `measured` or `inconclusive`.")
	best    = schema.Map("best", "The confirmed value for each key of `vary`. It is empty if no setting was confirmed.", schema.String)
)

// Type implements [plan.Provider].
func (p Provider) Type() *schema.Type {
	where := schema.Ref(on.Name(), "The load balancer whose settings vary. Every cell must be on it alone.", p.cells.Balancers()...).Required()
	return &schema.Type{
		Name:     TypeName,
		Doc:      "A [tune](tune.md) searches for the settings of a load balancer that give one cell its lowest figure, while other cells still hold.",
		Args:     schema.Block{Attrs: []schema.Field{where, minimize, of, keep, budget, vary}},
		Computed: schema.Block{Attrs: []schema.Field{verdict, best}},
		Last:     true,
	}
}

// cellsOf returns the cell in of, and then those in keep.
func cellsOf(args *schema.Values) []schema.Addr {
	return append([]schema.Addr{of.Get(args)}, keep.Get(args)...)
}
