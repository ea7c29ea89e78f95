// Package kubevip is the kube_vip block: kube-vip for Services, for the API server or for both, from the user's
// manifest or vlab's own.
package kubevip

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"vlab/internal/balancer/kubevip"
	"vlab/internal/cluster"
	"vlab/internal/host"
	"vlab/internal/images"
	"vlab/internal/kube"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/providers/internal/imageplan"
)

// Provider implements [plan.Provider].
type Provider struct {
	Host *host.Host
}

// Plan implements [plan.Provider].
func (p Provider) Plan(ctx context.Context, c *plan.Change) (err error) {
	planLayout(c)
	p.compareObjects(c)
	in, vip := attr.HomeOf(c.Planned, c.Lab), resourceOf(c.Planned)
	img, block := imageOf(c.Planned, c.Lab), image.Get(c.Planned.Args).Ref
	if block.IsZero() {
		var prior images.Image
		if c.Prior != nil {
			prior = images.Image{Kind: images.Ref, Source: image.Get(c.Prior.Args).Text, Content: attr.Content.Get(c.Prior.Computed)}
		}
		if img.Content, err = imageplan.Ref(ctx, p.Host.Images, c, img, prior); err != nil {
			return err
		}
	}
	newContent := imageplan.Content(c, img)
	if err := planAddresses(c); err != nil || c.Action == plan.Keep {
		return err
	}

	var load, installed *plan.Step
	if newContent || c.TouchesMoreThan(vipHolder.Name(), vipNodes.Name()) {
		if load, err = imageplan.Load(ctx, p.Host, c, img, block, in); err != nil {
			return err
		}
	}
	if newContent || c.TouchesMoreThan(vipHolder.Name(), vipNodes.Name(), loaded) {
		installed = &plan.Step{Kind: plan.UpdateStep, Title: "roll " + c.Addr.String()}
		if c.New() {
			installed = &plan.Step{Kind: plan.CreateStep, Title: "install " + c.Addr.String()}
		}
		installed.After, installed.Lock, installed.Estimate = []*plan.Step{load}, in.Addr, 4*time.Second
		installed.Run = p.step(func(ctx context.Context, task *plan.Task, conn *cluster.Conn) error {
			return p.install(ctx, task, conn, in.ID == "")
		})
		c.Add(installed)
		if err := p.showOverrides(c, img); err != nil {
			return err
		}
	}
	c.Add(&plan.Step{
		Kind: plan.MoveStep, Title: fmt.Sprintf("move %s to %q", c.Addr, vip.Holder),
		After: []*plan.Step{cmp.Or(installed, load)}, Lock: in.Addr, Estimate: 2*time.Second + vip.Retry,
		Run: p.step(func(ctx context.Context, task *plan.Task, conn *cluster.Conn) error {
			return kubevip.NewMover(conn, resourceOf(task.Resource).Install, kube.Name{}).Move(ctx)
		}),
	})
	return nil
}

// step lends a connection to the kube_vip's cluster to run.
func (p Provider) step(run func(context.Context, *plan.Task, *cluster.Conn) error) func(context.Context, *plan.Task) error {
	return func(ctx context.Context, task *plan.Task) error {
		conn, err := p.Host.Connect(ctx, attr.HomeOf(task.Resource, task.Lab))
		if err != nil {
			return err
		}
		defer conn.Close()
		return run(ctx, task, conn)
	}
}

// Delete implements [plan.Provider].
func (p Provider) Delete(c *plan.Change) *plan.Step {
	return &plan.Step{
		Lock: inCluster.Get(c.Prior.Args), Estimate: 2 * time.Second,
		Run: p.step(p.remove),
	}
}
