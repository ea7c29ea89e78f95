package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
)

// estimateOf applies an example on as few clusters at once as it allows. The examples share timings
// of their own, so the first starts from none and each learns from those before it.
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
		if err := b.dropLive(ctx); err != nil {
			return nil, err
		}
		env = append(env, "VLAB_CACHE="+filepath.Join(b.scratch, "examples-cache"))
		flags, err := fewestClusters(ctx, dir, env)
		if err != nil {
			return nil, err
		}
		a, err := apply(ctx, dir, env, nil, flags...)
		if err != nil {
			return nil, errors.Join(err, b.destroy(ctx, dir))
		}
		return []row{judge("", a.estimate, a.wall, between(0.8, 1.2))}, b.destroy(ctx, dir)
	}
}

// fewestClusters returns the flags with the lowest limit that the lab's plan accepts.
func fewestClusters(ctx context.Context, dir string, env []string) (flags []string, err error) {
	const most = 3
	for limit := 1; limit <= most; limit++ {
		flags = []string{"-then-destroy", "-max-clusters=" + strconv.Itoa(limit)}
		plan := vlab(dir, append([]string{"plan"}, flags...)...)
		plan.env = env
		if _, err = plan.run(ctx); err == nil {
			break
		}
	}
	return flags, err
}

// variablesOf sets an example's variables through the environment, where those that it lacks are no error.
func (b *bench) variablesOf(ctx context.Context, example string) (env []string, err error) {
	env = []string{"VLAB_VAR_clusters=1"}
	if b.short {
		env = append(env, "VLAB_VAR_runs=1")
	}
	// These name an image that a host without a registry has under another name.
	images := map[string]string{
		"own-chart": "TESTBED_NGINX_IMAGE", "own-service": "TESTBED_NGINX_IMAGE", "own-kube-vip": "VLAB_KUBE_VIP_IMAGE",
		"bird": "TESTBED_BIRD_IMAGE", "keepalived": "TESTBED_KEEPALIVED_IMAGE",
	}
	if image := os.Getenv(images[example]); image != "" {
		env = append(env, "VLAB_VAR_image="+image)
	}
	switch example {
	case "kube-vip-upgrade":
		if os.Getenv("VLAB_KUBE_VIP_IMAGE") != "" {
			return nil, skipped("it needs two published releases of kube-vip, and VLAB_KUBE_VIP_IMAGE stands for only one")
		}
	case "cilium-l2", "istio-ambient", "istio-sidecar", "load-balancers":
		return nil, skipped("it needs a chart or a manifest of another project")
	case "two-builds":
		checkout, err := b.checkout(ctx)
		return append(env, "VLAB_VAR_checkout="+checkout), err
	case "upgrade":
		from, to := os.Getenv("TESTBED_OLDER_NODE_IMAGE"), os.Getenv("VLAB_NODE_IMAGE")
		if _, err := program("docker", "image", "inspect", from, to).run(ctx); err != nil {
			return nil, skipped("it needs two node images, in TESTBED_OLDER_NODE_IMAGE and VLAB_NODE_IMAGE")
		}
		env = append(env, "VLAB_VAR_from="+from, "VLAB_VAR_to="+to)
	}
	return env, nil
}

// checkout returns a folder that stands for a branch of kube-vip. Its build adds a file to the release.
func (b *bench) checkout(ctx context.Context) (string, error) {
	release := os.Getenv("VLAB_KUBE_VIP_IMAGE")
	if _, err := program("docker", "image", "inspect", release).run(ctx); err != nil {
		return "", skipped("it needs a kube-vip image to build on, in VLAB_KUBE_VIP_IMAGE")
	}
	dir, err := b.folder("checkout")
	if err != nil {
		return "", err
	}
	return dir, os.WriteFile(filepath.Join(dir, "Dockerfile"), []byte("FROM "+release+"\nCOPY Dockerfile /\n"), 0o600)
}
