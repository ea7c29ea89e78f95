package cell

import (
	"context"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/experiment"
	"vlab/internal/record"
	"vlab/plan"
	"vlab/schema"
)

// Environments returns what a cell is on.
func Environments(args *schema.Values) []schema.Addr { return on.Get(args) }

// Runs returns how many runs a cell judges, and how many warm-ups come first.
func Runs(args *schema.Values) (judged, warm int) { return runs.Get(args), warmups.Get(args) }

// Balancers returns the names of the block types that give a cell its VIP, in order.
func (p Provider) Balancers() []string { return slices.Sorted(maps.Keys(p.balancers)) }

// BalancerType returns one of [Provider.Balancers].
func (p Provider) BalancerType(name string) *schema.Type { return p.balancers[name].Type() }

// Redesign is [Provider.Experiment] for a lab whose load balancer has other arguments than the cell was checked with.
func (p Provider) Redesign(cell *plan.Resource, in *plan.Lab) (experiment.Experiment, hcl.Diagnostics) {
	env := on.Get(cell.Args)[0]
	vip := askedVIP(cell.Args, p.vipsOf(in.Get(env)))
	if vip == nil && asked.IsSet(cell.Args) {
		return experiment.Experiment{}, hcl.Diagnostics{cell.Args.Errorf(asked, "No such VIP", "%s has no VIP for %s.", env, asked.Get(cell.Args))}
	}
	return p.design(cell.Args, env, vip, in)
}

// Images returns those of a cell whose loads are done.
func (p Provider) Images(ctx context.Context, cell *plan.Resource, in *plan.Lab) ([]record.Image, error) {
	return p.imagesOf(ctx, cell.Args, p.Experiment(cell, in), in)
}
