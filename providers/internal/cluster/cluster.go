// Package cluster is the cluster block: a kind cluster on a Docker network of its own.
package cluster

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/hashicorp/hcl/v2"
	"sigs.k8s.io/kind/pkg/apis/config/defaults"
	"sigs.k8s.io/kind/pkg/cluster/constants"

	"vlab/internal/cluster"
	"vlab/internal/host"
	"vlab/internal/phrase"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/schema"
)

// Provider implements [plan.Provider].
type Provider struct {
	Host *host.Host
}

// resource is a cluster block, with the cluster that its values describe now.
type resource struct {
	cluster.Cluster
	Args, Computed *schema.Values
}

func resourceOf(r *plan.Resource) resource { return resource{attr.ClusterOf(r), r.Args, r.Computed} }

// Check implements [plan.Provider].
func (p Provider) Check(r *plan.Resource, _ *plan.Lab) (diags hcl.Diagnostics) {
	if !nodeImage.IsSet(r.Args) {
		nodeImage.Set(r.Args, attr.FromEnvironment(r.Args, nodeImage, "VLAB_NODE_IMAGE", defaults.Image))
	}
	blocks := worker.All(r.Args)
	if workers.IsSet(r.Args) && len(blocks) > 0 {
		diags = append(diags, r.Args.Errorf(workers, "Both workers and worker blocks", "A cluster takes one or the other."))
	}
	nodes := slices.Concat(numbered(cluster.ControlPlane, controlPlanes.Get(r.Args)), numbered("worker", workers.Get(r.Args)))
	zones := map[string]string{}
	for _, node := range nodes {
		zones[node] = node
	}
	for _, block := range blocks {
		node := block.Label()
		if err := checkZone(node); err != nil || cluster.IsControlPlane(node) {
			diags = append(diags, block.Errorf(nil, "Invalid name for a worker",
				"It has at most 63 letters, digits and inner dashes, dots or underscores, and does not start with %q.", cluster.ControlPlane))
		}
		nodes, zones[node] = append(nodes, node), cmp.Or(zone.Get(block), node)
	}
	attr.Nodes.Set(r.Computed, nodes)
	attr.Zones.Set(r.Computed, zones)
	if attr.ClusterOf(r).Family == cluster.IPv4 {
		ipv6Subnet.Set(r.Computed, "")
		ipv6Addresses.Set(r.Computed, map[string]string{})
	}
	if chosen, ok := name.Lookup(r.Args); ok {
		realName.Set(r.Computed, chosen)
		noteAPIHost(resourceOf(r))
	}
	return slices.Concat(diags, checkSubnets(resourceOf(r)), p.readMounts(r))
}

// numbered names n nodes as kind does: "worker", "worker2" and so on.
func numbered(role string, n int) []string {
	names := make([]string, n)
	for i := range names {
		if names[i] = role; i > 0 {
			names[i] += strconv.Itoa(i + 1)
		}
	}
	return names
}

// kindName needs only what the state has before the cluster exists.
func kindName(c resource) string {
	return cmp.Or(name.Get(c.Args), "vlab-"+phrase.Slug(c.Addr.Short(), "lab")+"-"+c.ID[:8])
}

// noteAPIHost sets the name of kind's endpoint, once that of the cluster is known.
func noteAPIHost(c resource) {
	role := cluster.ControlPlane
	if len(c.ControlPlanes()) > 1 {
		role = constants.ExternalLoadBalancerNodeRoleValue
	}
	if prefix, known := realName.Lookup(c.Computed); known {
		apiHost.Set(c.Computed, prefix+"-"+role)
	}
}

// Plan implements [plan.Provider].
func (p Provider) Plan(ctx context.Context, c *plan.Change) error {
	planned := resourceOf(c.Planned)
	if c.Prior != nil && !slices.Equal(slices.Sorted(slices.Values(planned.Nodes())), slices.Sorted(slices.Values(attr.Nodes.Get(c.Prior.Computed)))) {
		c.Replace("its nodes changed")
	}
	if err := p.planMounts(ctx, c); err != nil {
		return err
	}
	if c.New() {
		// Workers join all at once, and control planes one after the other.
		seconds := 20 + 3*len(planned.Nodes()) + 30*(controlPlanes.Get(planned.Args)-1)
		c.Add(&plan.Step{Kind: plan.CreateStep, Lock: c.Addr, Noise: plan.Noisy, Run: p.create, Estimate: time.Duration(seconds) * time.Second})
		return nil
	}
	kubeconfig.Set(c.Planned.Computed, p.Host.Kubeconfig(planned.Cluster)) // the lab's folder may have moved
	noteAPIHost(planned)
	if c.Action != plan.Update {
		return nil
	}
	step := &plan.Step{Kind: plan.MoveStep, Title: "move the labels and taints of " + c.Addr.String(), Lock: c.Addr, Estimate: time.Second, Run: p.repair}
	if c.TouchesMoreThan(worker.Name, workers.Name()) {
		step.Kind, step.Title, step.Noise, step.Estimate = plan.UpdateStep, "repair "+c.Addr.String(), plan.Noisy, 15*time.Second
	}
	c.Add(step)
	return nil
}

// Delete implements [plan.Provider].
func (p Provider) Delete(c *plan.Change) *plan.Step {
	return &plan.Step{
		Lock: c.Addr, Noise: plan.Noisy, Estimate: 3 * time.Second,
		Run: func(ctx context.Context, task *plan.Task) error {
			old := resourceOf(task.Resource)
			found, err := p.Host.Containers(ctx, old.Cluster)
			if err == nil && len(found) == 0 {
				err = p.checkEngine(ctx, old)
			}
			if err != nil {
				return err
			}
			return p.Host.Remove(ctx, old.Cluster)
		},
	}
}
