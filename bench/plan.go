package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
)

// Short commands vary more, and cost less to repeat.
const fewRounds, manyRounds = 5, 15

// instancesPerCluster is as in labs/many.
const instancesPerCluster = 10

const noTofu = skipped("OpenTofu is missing: put tofu or micromamba on the PATH")

// adding has a plan prove that it covered the whole lab.
func adding(instances int, c command) command {
	c.prints = fmt.Sprintf("Plan: %d to add", instances)
	return c
}

func clustersFor(instances int) string {
	return fmt.Sprintf("-var=clusters=%d", instances/instancesPerCluster)
}

func planOf(dir string, instances int) command {
	return adding(instances, vlab(dir, "plan", clustersFor(instances)))
}

func (b *bench) tofuPlan(dir string, args ...string) command {
	c := program(append([]string{b.tofu, "-chdir=" + dir, "plan", "-input=false", "-no-color"}, args...)...)
	c.env = []string{"CHECKPOINT_DISABLE=1"}
	return c
}

func (b *bench) planOfMany(ctx context.Context) ([]row, error) {
	const instances = 1000
	if b.tofu == "" {
		return nil, noTofu
	}
	dir, err := b.ownLab("many")
	peerDir, peerErr := b.ownLab("many-tofu")
	if err := cmp.Or(err, peerErr); err != nil {
		return nil, err
	}
	ours, peer, err := race(ctx, fewRounds, planOf(dir, instances), adding(instances, b.tofuPlan(peerDir, clustersFor(instances))))
	if err != nil {
		return nil, err
	}
	return []row{judge("time", ours.wall, peer.wall, atMost(1.0/20)), judge("memory", ours.memory, peer.memory, under(1))}, nil
}

func (b *bench) planGrowth(ctx context.Context) ([]row, error) {
	dir, err := b.ownLab("many")
	if err != nil {
		return nil, err
	}
	large, small, err := race(ctx, fewRounds, planOf(dir, 10_000), planOf(dir, 1000))
	if err != nil {
		return nil, err
	}
	return []row{judge("time", large.wall, small.wall, atMost(12)), judge("memory", large.memory, small.memory, atMost(12))}, nil
}

func (b *bench) planOfQuickstart(ctx context.Context) ([]row, error) {
	if b.tofu == "" {
		return nil, noTofu
	}
	dir, err := b.copyLab("quickstart", os.DirFS("examples/quickstart"))
	peerDir, peerErr := b.ownLab("one-tofu")
	if err := cmp.Or(err, peerErr); err != nil {
		return nil, err
	}
	ours, peer, err := race(ctx, manyRounds, adding(3, vlab(dir, "plan")), adding(1, b.tofuPlan(peerDir)))
	if err != nil {
		return nil, err
	}
	return []row{judge("", ours.wall, peer.wall, atMost(1.0/2))}, nil
}

func (b *bench) planWithoutChanges(ctx context.Context) ([]row, error) {
	lab, err := b.liveLab(ctx)
	if err != nil {
		return nil, err
	}
	kubeconfig, err := vlab(lab.dir, "kubeconfig", "-path").output(ctx)
	if err != nil {
		return nil, err
	}
	kubectl := program("kubectl", "--kubeconfig="+kubeconfig, "--cache-dir="+filepath.Join(b.scratch, "kubectl"), "get", "nodes")
	// With this flag, a plan that has changes fails.
	ours, peer, err := race(ctx, manyRounds, vlab(lab.dir, "plan", "-detailed-exitcode"), kubectl)
	if err != nil {
		return nil, err
	}
	return []row{judge("", ours.wall, peer.wall, atMost(3))}, nil
}
