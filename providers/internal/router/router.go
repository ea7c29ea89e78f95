// Package router is the router block: a BGP router between a cluster and its outside clients.
package router

import (
	"context"
	"net/netip"
	"time"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/bgp"
	"vlab/internal/cluster"
	"vlab/internal/host"
	"vlab/internal/images"
	"vlab/internal/router"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/providers/internal/imageplan"
	"vlab/providers/internal/vipaddress"
	"vlab/schema"
)

var inCluster = schema.Ref("cluster", "The cluster that the router serves. A cluster can have one router.", attr.ClusterType).Home()

// Provider implements [plan.Provider].
type Provider struct {
	Host *host.Host
}

// Type implements [plan.Provider].
func (Provider) Type() *schema.Type {
	return &schema.Type{
		Name: attr.RouterType,
		Doc: "A [BGP router](bgp.md) between the cluster and its outside clients, which then have a subnet of their own. " +
			"The router spreads connections over the nodes that advertise the VIP (ECMP), and supports BFD. " +
			"It accepts sessions from any node, in any AS.",
		Args:     schema.Block{Attrs: []schema.Field{inCluster, attr.ASN}},
		Computed: schema.Block{Attrs: []schema.Field{attr.RouterAddress, attr.RouterIPv6Address, attr.Content}},
	}
}

// Check implements [plan.Provider].
func (Provider) Check(r *plan.Resource, in *plan.Lab) (diags hcl.Diagnostics) {
	const asTrans = 23456 // RFC 6793
	if attr.ASN.Get(r.Args) == asTrans {
		diags = append(diags, r.Args.Errorf(attr.ASN, "A reserved AS number", "In BGP, %d stands for any number of four bytes. Choose another.", asTrans))
	}
	for _, other := range in.Residents(r.Args.Home()) {
		if other.Addr.Type == attr.RouterType {
			return append(diags, r.Args.Errorf(inCluster, "Two routers in one cluster",
				"%s is already in %s, and a cluster can have one. Remove one, or give each its own cluster.", other.Addr, r.Args.Home()))
		}
	}
	if attr.HomeOf(r, in).Family == cluster.IPv4 {
		attr.RouterIPv6Address.Set(r.Computed, "")
	}
	return diags
}

// Refresh implements [plan.Provider]. A router that is made anew has the same addresses, so its speakers need no change.
func (p Provider) Refresh(ctx context.Context, r *plan.Resource, state *plan.Lab) (plan.Drift, error) {
	home := attr.HomeOf(r, state)
	repair := func(reason string) plan.Drift { return plan.Drift{Repair: plan.Update, Reason: reason} }
	switch container, err := p.Host.Router(ctx, home); {
	case err != nil:
		return plan.Drift{}, err
	case container.Name == "":
		return repair("it was deleted outside vlab"), nil
	case !container.Running():
		return repair("it is not running"), nil
	}
	for _, name := range []string{home.Network(), home.ClientNetwork()} {
		if network, err := p.Host.Docker.Network(ctx, name); err != nil {
			return plan.Drift{}, err
		} else if network.Addresses[home.RouterContainer()] == nil {
			return repair("it was taken off the network " + name + " outside vlab"), nil
		}
	}
	return plan.Drift{}, nil
}

// Plan implements [plan.Provider].
func (p Provider) Plan(_ context.Context, c *plan.Change) error {
	if imageplan.Content(c, images.Router()); c.Action == plan.Keep {
		return nil
	}
	step := &plan.Step{Kind: plan.UpdateStep, Title: "restart " + c.Addr.String(), Lock: c.Planned.Args.Home(), Noise: plan.Noisy, Estimate: 3 * time.Second, Run: p.start}
	if c.New() {
		step.Kind, step.Title = plan.CreateStep, ""
	}
	c.Add(step)
	return nil
}

func (p Provider) start(ctx context.Context, task *plan.Task) error {
	r, home := task.Resource, attr.HomeOf(task.Resource, task.Lab)
	config := router.Config{ASN: uint32(attr.ASN.Get(r.Args)), Hold: bgp.RouterHold}
	for _, family := range home.Family.Each() {
		subnet, err := vipaddress.Subnet(r, family, task.Lab)
		if err != nil {
			return err
		}
		own := addressIn(subnet)
		if config.Addresses = append(config.Addresses, netip.PrefixFrom(own, subnet.Bits())); family == cluster.IPv6 {
			attr.RouterIPv6Address.Set(r.Computed, own.String())
		}
	}
	attr.RouterAddress.Set(r.Computed, config.Addresses[0].Addr().String())
	return p.Host.StartRouter(ctx, home, config)
}

// addressIn returns the router's. It is at the far end of the part that no VIP may have, and that Docker allots from its start.
func addressIn(subnet netip.Prefix) netip.Addr { return vipaddress.FirstFree(subnet).Prev().Prev() }

// Delete implements [plan.Provider].
func (p Provider) Delete(c *plan.Change) *plan.Step {
	return &plan.Step{Lock: c.Prior.Args.Home(), Noise: plan.Noisy, Estimate: time.Second, Run: func(ctx context.Context, task *plan.Task) error {
		return p.Host.RemoveRouter(ctx, attr.HomeOf(task.Resource, task.Lab))
	}}
}
