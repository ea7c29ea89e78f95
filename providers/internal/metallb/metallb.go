// Package metallb is the metallb block: MetalLB from the user's chart or manifest, in layer 2 mode or with native BGP.
package metallb

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"vlab/internal/balancer/metallb"
	"vlab/internal/cluster"
	"vlab/internal/host"
	"vlab/internal/kube"
	"vlab/internal/phrase"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/providers/internal/install"
	"vlab/providers/internal/peering"
	"vlab/providers/internal/vipaddress"
)

// Provider implements [plan.Provider].
type Provider struct {
	Host *host.Host
}

// Refresh implements [plan.Provider]. The state has no YAML to compare with, so Plan looks for drift.
func (Provider) Refresh(context.Context, *plan.Resource, *plan.Lab) (plan.Drift, error) {
	return plan.Drift{}, nil
}

// Plan implements [plan.Provider].
func (p Provider) Plan(ctx context.Context, c *plan.Change) error {
	r := c.Planned
	loads, err := p.block().Plan(ctx, c)
	if err != nil {
		return err
	}
	if err := planAddress(c); err != nil {
		return err
	}
	w, err := p.written(r, c.Lab)
	if err != nil {
		return err
	}
	config, overrides := w.fit(r, c.Lab)
	if c.SeeksDrift() {
		if err := p.findDrift(ctx, c, config); err != nil {
			return err
		}
	}
	if c.Action == plan.Keep {
		return nil
	}
	w.setImage(r, c.Lab)
	if peering.In(r.Args) && !peering.Hold.IsSet(peering.Block.One(r.Args)) {
		overrides = slices.Insert(overrides, 0, attr.Line{Path: holdTime.Name(), Installed: phrase.Duration(holdTime.Get(r.Computed))})
	}
	attr.Describe(c, p.Host.Redactor, overrides, false)
	// Its pods are ready no sooner than their first probe.
	step := &plan.Step{Kind: plan.UpdateStep, Title: "update " + c.Addr.String(), After: loads, Lock: r.Args.Home(), Estimate: 25 * time.Second, Run: p.apply}
	if c.New() {
		step.Kind, step.Title = plan.CreateStep, "install "+c.Addr.String()
	}
	c.Add(step)
	return nil
}

// findDrift looks at what vlab adds to the user's install.
func (p Provider) findDrift(ctx context.Context, c *plan.Change, config kube.Documents) error {
	home := attr.HomeOf(c.Planned, c.Lab)
	client, err := kube.New(p.Host.Kubeconfig(home))
	if err != nil {
		return err
	}
	edit, _, err := client.FindEdit(ctx, install.BundleOf(c.Planned, config))
	if err != nil {
		return err
	}
	if edit != "" {
		c.Update("its " + edit + " outside vlab")
	}
	live, err := client.Nodes(ctx)
	for _, name := range home.Nodes() {
		if node := live[home.Container(name)]; node != nil && (node.Labels[metallb.NodeLabel] == "true") != slices.Contains(nodes.Get(c.Planned.Args), name) {
			c.Update(fmt.Sprintf("its node label is out of place on %q", name))
		}
	}
	return err
}

func (p Provider) apply(ctx context.Context, task *plan.Task) error {
	r := task.Resource
	if err := vipaddress.Set(r, task.Lab); err != nil {
		return err
	}
	if err := settleHolder(r, task.Lab); err != nil {
		return err
	}
	w, err := p.written(r, task.Lab)
	if err != nil {
		return err
	}
	conn, err := p.Host.Connect(ctx, attr.HomeOf(r, task.Lab))
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := metallb.Select(ctx, conn, nodes.Get(r.Args)); err != nil {
		return err
	}
	config, _ := w.fit(r, task.Lab)
	if err := p.block().Apply(ctx, task, conn, config); err != nil {
		return err
	}
	if !w.setImage(r, task.Lab) {
		attr.Content.Set(r.Computed, pulledContent(conn, installOf(r), w.container.Name))
	}
	return nil
}

// setImage notes the speaker's image, and reports whether that is a block's. Otherwise the nodes pull it.
func (w written) setImage(r *plan.Resource, in *plan.Lab) (mapped bool) {
	image, mapped := install.ImagesOf(w.doc, r, in)[w.container.Image]
	if !mapped {
		image.Source = w.container.Image
	}
	attr.ImageSource.Set(r.Computed, image.Source)
	if attr.Content.SetUnknown(r.Computed); image.Content != "" {
		attr.Content.Set(r.Computed, image.Content)
	}
	return mapped
}

// pulledContent returns the digest of the image that the speakers run.
func pulledContent(conn *cluster.Conn, in metallb.Install, container string) string {
	for _, pod := range in.Pods(conn) {
		for _, status := range pod.Status.ContainerStatuses {
			if _, digest, found := strings.Cut(status.ImageID, "sha256:"); found && status.Name == container {
				return digest
			}
		}
	}
	return ""
}

// Delete implements [plan.Provider].
func (p Provider) Delete(c *plan.Change) *plan.Step {
	step := p.block().Delete(c)
	release := step.Run
	step.Run = func(ctx context.Context, task *plan.Task) error {
		if err := release(ctx, task); err != nil {
			return err
		}
		conn, err := p.Host.Connect(ctx, attr.HomeOf(task.Resource, task.Lab))
		if err != nil {
			return err
		}
		defer conn.Close()
		return metallb.Select(ctx, conn, nil)
	}
	return step
}
