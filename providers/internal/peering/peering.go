// Package peering is the bgp block, with which a load balancer advertises its VIP to a router.
package peering

import (
	"cmp"
	"errors"
	"time"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/bgp"
	"vlab/internal/cluster"
	"vlab/internal/phrase"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/schema"
)

// The block and its arguments.
var (
	Router = schema.Ref("router", "The cluster's router.", attr.RouterType).Required()
	Hold   = schema.Duration("hold_time", "How long the router waits for a silent node before it drops the node's route, in whole seconds. "+
		"The default is the load balancer's own.").
		Check(wholeSeconds(3 * time.Second))
	Keepalive = schema.Duration("keepalive", "The time between two BGP keepalives, in whole seconds. "+
		"The default is the load balancer's own, or a third of `hold_time`.").
		Check(wholeSeconds(time.Second))
	BFD = schema.Duration("bfd", "The time between two BFD packets. The router drops a node that has missed three. By default there is no BFD.").
		Check(checkBFD)
	Block = &schema.Nested{Name: "bgp", Occurs: schema.Optional, Body: schema.Block{
		Doc: "Makes the nodes advertise the VIP to a [router](bgp.md), instead of announcing it by ARP or NDP.", Attrs: []schema.Field{Router, Hold, Keepalive, BFD},
	}}
)

func wholeSeconds(least time.Duration) func(time.Duration) error {
	return func(d time.Duration) error {
		if d < least || d > bgp.RouterHold || d%time.Second != 0 {
			return errors.New("it must be whole seconds, from " + phrase.Duration(least) + " to " + phrase.Duration(bgp.RouterHold))
		}
		return nil
	}
}

func checkBFD(d time.Duration) error {
	if d < 10*time.Millisecond || d > time.Minute || d%time.Millisecond != 0 {
		return errors.New(`it must be whole milliseconds, from 10ms to 1m, such as "300ms"`)
	}
	return nil
}

// In reports whether a load balancer's arguments have the block.
func In(args *schema.Values) bool { return Block.One(args) != nil }

// RouterOf returns the router that a load balancer's block names.
func RouterOf(r *plan.Resource, in *plan.Lab) *cluster.Router {
	return attr.RouterOf(in.Get(Router.Get(Block.One(r.Args))))
}

// Timers returns a load balancer's own timers, with those that the block sets in their place.
func Timers(args *schema.Values, own bgp.Timers) bgp.Timers {
	block := Block.One(args)
	own.Hold, own.BFD = cmp.Or(Hold.Get(block), own.Hold), cmp.Or(BFD.Get(block), own.BFD)
	own.Keepalive, own.Multiplier = cmp.Or(Keepalive.Get(block), own.Keepalive, own.Hold/3), cmp.Or(own.Multiplier, bgp.BFDMultiplier)
	return own
}

// Check refuses a block with which no session would last, given the timers in force.
func Check(r *plan.Resource, in *plan.Lab, t bgp.Timers) (diags hcl.Diagnostics) {
	block := Block.One(r.Args)
	if router := in.Get(Router.Get(block)); router.Args.Home() != r.Args.Home() {
		diags = append(diags, block.Errorf(Router, "The router of another cluster", "%s is in %s. Give %s a router of its own.", router.Addr, router.Args.Home(), r.Args.Home()))
	}
	if t.Hold > 0 && t.Keepalive >= t.Hold {
		diags = append(diags, block.Errorf(Keepalive, "The session would not last",
			"A keepalive every %s comes too late for a hold time of %s. A third of it is usual.", phrase.Duration(t.Keepalive), phrase.Duration(t.Hold)))
	}
	return diags
}
