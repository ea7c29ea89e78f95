package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

func estimateOf(example string) func(*bench, context.Context) ([]row, error) {
	return func(b *bench, ctx context.Context) ([]row, error) {
		dir, err := b.copyLab(filepath.Base(example), os.DirFS(example))
		if err != nil {
			return nil, err
		}
		env, err := b.variablesOf(ctx, filepath.Base(example))
		if err != nil {
			return nil, err
		}
		plan := vlab(dir, "plan")
		plan.env = env
		if _, err := plan.run(ctx); err != nil {
			if _, unset, ok := strings.Cut(err.Error(), "No value for "); ok {
				unset, _, _ = strings.Cut(unset, "\n")
				return nil, skipped("it needs a value for " + unset)
			}
			return nil, err
		}
		if err := b.dropLive(ctx); err != nil {
			return nil, err
		}
		a, err := apply(ctx, dir, env, nil)
		if err != nil {
			return nil, errors.Join(err, b.destroy(ctx, dir))
		}
		return []row{judge("", a.estimate, a.wall, between(0.8, 1.2))}, b.destroy(ctx, dir)
	}
}

// variablesOf sets an example's variables through the environment, where those that it lacks are no error.
func (b *bench) variablesOf(ctx context.Context, example string) (env []string, err error) {
	if b.short {
		env = []string{"VLAB_VAR_runs=1", "VLAB_VAR_clusters=1"}
	}
	if example != "upgrade" {
		return env, nil
	}
	from, to := os.Getenv("TESTBED_OLDER_NODE_IMAGE"), os.Getenv("VLAB_NODE_IMAGE")
	if _, err := program("docker", "image", "inspect", from, to).run(ctx); err != nil {
		return nil, skipped("Docker lacks TESTBED_OLDER_NODE_IMAGE or VLAB_NODE_IMAGE; on the test bed, set TESTBED_IMAGES=older-node")
	}
	return append(env, "VLAB_VAR_from="+from, "VLAB_VAR_to="+to), nil
}
