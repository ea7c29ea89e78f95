package install

import (
	"context"
	"errors"
	"slices"
	"time"

	"vlab/internal/cluster"
	"vlab/internal/kube"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/providers/internal/rollout"
)

// Apply applies the objects and awaits their workloads. Then it applies config, which takes the place of [Source.Config].
func (b Block) Apply(ctx context.Context, task *plan.Task, conn *cluster.Conn, config kube.Documents) error {
	r := task.Resource
	planned := b.Digest.Get(r.Computed)
	s, err := b.render(r, task.Lab)
	if err != nil {
		return err
	}
	if planned != "" && planned != b.Digest.Get(r.Computed) {
		return errors.New("its files have changed since the plan was made: apply again")
	}
	roll, err := rollout.Begin(ctx, b.Host, conn, task)
	if err != nil {
		return err
	}
	bundle := BundleOf(r, s.Objects)
	bundle.Yield = func(d kube.Document, owner string) (bool, error) { return false, checkShared(d, roll.Keeper(owner)) }
	var keep []kube.Live
	for _, d := range config {
		if live, found, err := conn.Client.Find(ctx, bundle, d); err != nil {
			return err
		} else if found {
			keep = append(keep, live)
		}
	}
	if s.Chart.Release != nil {
		err = b.install(ctx, conn.Client, roll, s, bundle, keep, task)
	} else {
		_, err = rollOut(ctx, roll, bundle, keep, task)
	}
	if err != nil || len(config) == 0 {
		return err
	}
	task.Doing("configuring it")
	bundle.Documents = config
	_, err = roll.Apply(ctx, bundle)
	return err
}

// rollOut applies and awaits a bundle, and releases all else of its owner's but the objects to keep.
func rollOut(ctx context.Context, roll *rollout.Rollout, b kube.Bundle, keep []kube.Live, task *plan.Task) ([]kube.Live, error) {
	applied, err := roll.Apply(ctx, b)
	if err != nil {
		return nil, err
	}
	// What has left goes before the wait, for it may hold a port or a volume that its successor needs.
	if err := roll.Release(ctx, slices.Concat(applied, keep)); err != nil {
		return nil, err
	}
	task.Doing("waiting for its workloads")
	return applied, roll.Await(ctx, applied)
}

// checkShared refuses an object that another block, which may be nil, applied and still has.
func checkShared(d kube.Document, other *plan.Resource) error {
	switch {
	case other == nil:
	case !installs(other) && rollout.GrantsAccess(d):
	case installs(other) && d.Is("Namespace") && objects.Get(other.Computed)[d.Key(Namespace)] == "": // it only has objects there
	default:
		return rollout.SharedError(other)
	}
	return nil
}

// installs reports whether a resource is of a [Block].
func installs(r *plan.Resource) bool {
	return r.Addr.Type == attr.ManifestType || r.Addr.Type == attr.MetalLBType
}

// Delete is for [plan.Provider.Delete].
func (b Block) Delete(c *plan.Change) *plan.Step {
	return &plan.Step{Lock: c.Prior.Args.Home(), Estimate: 5 * time.Second, Run: func(ctx context.Context, task *plan.Task) error {
		conn, err := b.Host.Connect(ctx, attr.HomeOf(task.Resource, task.Lab))
		if err != nil {
			return err
		}
		defer conn.Close()
		roll, err := rollout.Begin(ctx, b.Host, conn, task)
		if err != nil {
			return err
		}
		if err := roll.Release(ctx, nil); err != nil {
			return err
		}
		return roll.AwaitRemoval(ctx)
	}}
}
