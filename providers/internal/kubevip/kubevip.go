// Package kubevip is the kube_vip block: kube-vip as a DaemonSet for Services, or as static pods for
// the API server.
package kubevip

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"

	"vlab/plan"
	"vlab/providers/internal/images"
	"vlab/providers/internal/lab"
)

// Provider implements [plan.Provider].
type Provider struct {
	Host *lab.Host
}

func home(r *plan.Resource, in *plan.Lab) lab.Cluster {
	return lab.Cluster{Resource: in.Get(cluster.Get(r.Args))}
}

// Plan implements [plan.Provider].
func (p Provider) Plan(ctx context.Context, c *plan.Change) (err error) {
	in, vip := home(c.Planned, c.Lab), lab.KubeVIP{Resource: c.Planned}
	img, block := imageOf(c.Planned, c.Lab), image.Get(c.Planned.Args).Ref
	if block.IsZero() {
		var prior images.Image
		if c.Prior != nil {
			prior = images.Image{Kind: images.Ref, Source: image.Get(c.Prior.Args).Text, Content: lab.Content.Get(c.Prior.Computed)}
		}
		if img.Content, err = p.Host.PlanRef(ctx, c, img, prior); err != nil {
			return err
		}
	}
	newContent := lab.PlanContent(c, img)
	if err := planAddress(c, in); err != nil || c.Action == plan.Keep {
		return err
	}

	var load, installed *plan.Step
	if newContent || c.TouchesMoreThan(lab.Holder.Name(), lab.VIPNodes.Name()) {
		if load, err = p.Host.PlanLoad(ctx, c, img, block, in); err != nil {
			return err
		}
	}
	if newContent || c.TouchesMoreThan(lab.Holder.Name(), lab.VIPNodes.Name(), loaded) {
		installed = &plan.Step{Kind: plan.UpdateStep, Title: "roll " + c.Addr.String()}
		if c.New() {
			installed = &plan.Step{Kind: plan.CreateStep, Title: "install " + c.Addr.String()}
		}
		installed.After, installed.Lock, installed.Estimate, installed.Run = []*plan.Step{load}, in.Addr, 4*time.Second, p.step(p.install)
		c.Add(installed)
	}
	c.Add(&plan.Step{
		Kind: plan.MoveStep, Title: fmt.Sprintf("move %s to %q", c.Addr, vip.Holder()),
		After: []*plan.Step{cmp.Or(installed, load)}, Lock: in.Addr, Estimate: 2*time.Second + vip.Timers().Retry,
		Run: p.step(func(ctx context.Context, task *plan.Task, conn *lab.Conn) error {
			return conn.Mover(lab.KubeVIP{Resource: task.Resource}, lab.Name{}).Move(ctx)
		}),
	})
	return nil
}

// planAddress computes the VIP as far as it is known.
func planAddress(c *plan.Change, in lab.Cluster) error {
	if c.Supposed && !c.New() && !address.IsSet(c.Planned.Args) && !address.IsSet(c.Prior.Args) {
		return nil // it keeps the supposed one
	}
	lab.Address.SetUnknown(c.Planned.Computed)
	chosen, known := address.Lookup(c.Planned.Args)
	if known {
		lab.Address.Set(c.Planned.Computed, chosen)
	}
	if in.ID == "" || c.Supposed || !known && address.IsSet(c.Planned.Args) {
		return nil
	}
	return setAddress(c.Planned, in)
}

func setAddress(r *plan.Resource, in lab.Cluster) error {
	vip, err := chooseAddress(lab.Subnet.Get(in.Computed), address.Get(r.Args))
	lab.Address.Set(r.Computed, vip)
	return err
}

// step lends a connection to the kube_vip's cluster to run.
func (p Provider) step(run func(context.Context, *plan.Task, *lab.Conn) error) func(context.Context, *plan.Task) error {
	return func(ctx context.Context, task *plan.Task) error {
		conn, err := p.Host.Connect(ctx, home(task.Resource, task.Lab))
		if err != nil {
			return err
		}
		defer conn.Close()
		return run(ctx, task, conn)
	}
}

// install starts kube-vip on the holder alone, with no old pod left. The move adds the others.
func (p Provider) install(ctx context.Context, task *plan.Task, conn *lab.Conn) (err error) {
	vip, img := lab.KubeVIP{Resource: task.Resource}, imageOf(task.Resource, task.Lab)
	if err := setAddress(vip.Resource, conn.Cluster); err != nil {
		return err
	}
	if img.Content = cmp.Or(img.Content, lab.Content.Get(vip.Computed)); img.Content == "" {
		if img, err = p.Host.Images.Resolve(ctx, img); err != nil {
			return err
		}
	}
	lab.Content.Set(vip.Computed, img.Content)

	// Objects are always made anew, since an update would keep what others have added to them.
	if err := p.uninstall(ctx, conn, lab.KubeVIP{Resource: task.Lab.Get(vip.Addr)}); err != nil {
		return err
	}
	if err := p.create(ctx, conn, vip, img.Tag()); err != nil {
		return err
	}
	task.Doing("waiting for kube-vip to start")
	return conn.Mover(vip, lab.Name{}).Seat(ctx)
}

func (p Provider) create(ctx context.Context, conn *lab.Conn, vip lab.KubeVIP, image string) error {
	if !vip.ControlPlane() {
		staticPod.Set(vip.Computed, "")
		return createObjects(ctx, conn.Client, vip, image)
	}
	text, err := template(pod(vip, image))
	if err != nil {
		return err
	}
	staticPod.Set(vip.Computed, digest(text))
	return p.writeTemplate(ctx, conn.Cluster, text)
}

// uninstall removes whatever there is of kube-vip.
func (p Provider) uninstall(ctx context.Context, conn *lab.Conn, vip lab.KubeVIP) error {
	// The pods need their role to release the Lease, so they go first.
	if err := conn.Mover(vip, lab.Name{}).Clear(ctx); err != nil {
		return err
	}
	in := conn.Cluster
	// A kube-vip that was killed has left its address behind.
	if address := vip.Address(); address != "" {
		if err := p.onEach(ctx, in, in.Nodes(), "ip", "address", "flush", "dev", "eth0", "to", address+"/32"); err != nil {
			return err
		}
	}
	if vip.ControlPlane() {
		return errors.Join(p.removeTemplate(ctx, in), deleteLeases(ctx, conn))
	}
	return errors.Join(deleteObjects(ctx, conn.Client), deleteLeases(ctx, conn))
}

// deleteLeases removes those of all elections. The Lease of old pods would keep their lease
// duration, and could pass for the new ones'.
func deleteLeases(ctx context.Context, conn *lab.Conn) error {
	err := errors.Join(
		conn.Client.DeleteLease(ctx, lab.VIPNamespace, lab.ServicesLease),
		conn.Client.DeleteLease(ctx, lab.VIPNamespace, lab.ControlPlaneLease),
	)
	for _, lease := range conn.View.Leases.Where(func(l *coordinationv1.Lease) bool {
		return strings.HasPrefix(l.Name, "kubevip-") && l.Namespace != corev1.NamespaceNodeLease
	}) {
		err = errors.Join(err, conn.Client.DeleteLease(ctx, lease.Namespace, lease.Name))
	}
	return err
}

// Delete implements [plan.Provider].
func (p Provider) Delete(c *plan.Change) *plan.Step {
	return &plan.Step{
		Lock: cluster.Get(c.Prior.Args), Estimate: 2 * time.Second,
		Run: p.step(func(ctx context.Context, task *plan.Task, conn *lab.Conn) error {
			return p.uninstall(ctx, conn, lab.KubeVIP{Resource: task.Resource})
		}),
	}
}
