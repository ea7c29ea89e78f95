// Package vip is the vip block: a VIP that the user's own announcer serves. It installs nothing, so that the announcer's
// manifest can refer to its address.
package vip

import (
	"cmp"
	"context"

	"vlab/internal/balancer"
	"vlab/internal/balancer/custom"
	"vlab/internal/bgp"
	"vlab/internal/fault"
	"vlab/internal/phrase"
	"vlab/plan"
	"vlab/providers/internal/peering"
	"vlab/providers/internal/vipaddress"
)

// Provider implements [plan.Provider].
type Provider struct{}

// Refresh implements [plan.Provider].
func (Provider) Refresh(context.Context, *plan.Resource, *plan.Lab) (plan.Drift, error) {
	return plan.Drift{}, nil
}

// Plan implements [plan.Provider].
func (Provider) Plan(_ context.Context, c *plan.Change) error {
	if _, err := vipaddress.Plan(c); err != nil || c.Action == plan.Keep {
		return err
	}
	step := &plan.Step{Kind: plan.UpdateStep, Run: func(_ context.Context, task *plan.Task) error { return vipaddress.Set(task.Resource, task.Lab) }}
	if c.New() {
		step.Kind = plan.CreateStep
	}
	c.Add(step)
	return nil
}

// Delete implements [plan.Provider].
func (Provider) Delete(*plan.Change) *plan.Step { return nil }

// Program is what faults call the announcer's processes.
func (Provider) Program() string { return custom.Program }

// Faults returns those that only a cell on a vip can have.
func (Provider) Faults() []fault.Kind { return nil }

// Derived returns the timers that the block leaves to their defaults.
func (Provider) Derived(r *plan.Resource) map[string]string {
	if lease.IsSet(r.Args) || longestTakeover.IsSet(r.Args) || peering.In(r.Args) {
		return nil
	}
	return map[string]string{longestTakeover.Name(): phrase.Duration(defaultTakeover)}
}

// VIPs describes the block to the cells on it.
func (Provider) VIPs(r *plan.Resource) []*balancer.VIP {
	a := custom.Announcer{
		Addresses: vipaddress.Of(r), Nodes: nodes.Get(r.Args), Holder: holder.Get(r.Args),
		Request: serviceOf(r.Args), Lease: leaseOf(r.Args), LongestTakeover: cmp.Or(longestTakeover.Get(r.Args), defaultTakeover),
	}
	a.Namespace, a.Selector, _ = parsePods(pods.Get(r.Args)) // the argument has checked it
	if peering.In(r.Args) {
		a.BGP = new(peering.Timers(r.Args, bgp.Timers{}))
	}
	return []*balancer.VIP{a.VIP()}
}
