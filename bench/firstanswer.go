package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"sigs.k8s.io/kind/pkg/apis/config/defaults"
)

func (b *bench) firstAnswer(ctx context.Context) ([]row, error) {
	peer, err := b.kindAlone(ctx)
	if err != nil {
		return nil, err
	}
	a, err := b.liveCell(ctx, firstCell)
	if err != nil {
		return nil, err
	}
	summaries, err := records(b.live.dir, a.cell, runSuffix)
	if err != nil {
		return nil, err
	}
	run, err := readJSON[struct {
		Started  time.Time
		RestWait time.Duration `json:"rest_wait"`
		Marks    struct{ Start int64 }
	}](summaries[0])
	if err != nil {
		return nil, err
	}
	if run.Marks.Start == 0 {
		return nil, errors.New("the first run never came to rest, so its record has no time for the first answer")
	}
	// A record starts when the lab is at rest, and by then all requests have succeeded for this long.
	const clientTimeout = time.Second
	answered := run.Started.Add(run.RestWait - clientTimeout)
	return []row{judge("", secondsOf(answered.Sub(a.began)), peer, atMost(1.3))}, nil
}

const threeNodes = `kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
nodes: [{role: control-plane}, {role: worker}, {role: worker}]
`

// kindAlone returns how long kind takes to create a cluster like that of the live lab, and removes it.
func (b *bench) kindAlone(ctx context.Context) (_ seconds, err error) {
	name, image := filepath.Base(b.scratch), cmp.Or(os.Getenv("VLAB_NODE_IMAGE"), defaults.Image)
	config, kubeconfig := filepath.Join(b.scratch, "kind.yaml"), "--kubeconfig="+filepath.Join(b.scratch, "kind.kubeconfig")
	if err := os.WriteFile(config, []byte(threeNodes), 0o600); err != nil {
		return 0, err
	}
	if _, err := program("kind", "version").run(ctx); err != nil {
		return 0, skipped("kind is missing: put it on the PATH")
	}
	// Otherwise the first of the two would read the image from the disk, and the second from memory.
	const readAll = "find / -xdev -type f -exec cat {} + | wc -c"
	if _, err := program("docker", "run", "--rm", "--network=none", "--entrypoint=sh", image, "-c", readAll).run(ctx); err != nil {
		return 0, err
	}
	// kind would leave its default network behind.
	if _, err := program("docker", "network", "create", name).run(ctx); err != nil {
		return 0, err
	}
	defer func() {
		ctx := context.WithoutCancel(ctx)
		_, clusterErr := program("kind", "delete", "cluster", "--name="+name, kubeconfig).run(ctx)
		_, networkErr := program("docker", "network", "rm", name).run(ctx)
		err = errors.Join(err, clusterErr, networkErr)
	}()
	create := program("kind", "create", "cluster", "--name="+name, "--image="+image, "--config="+config, kubeconfig)
	create.env = []string{"KIND_EXPERIMENTAL_PROVIDER=docker", "KIND_EXPERIMENTAL_DOCKER_NETWORK=" + name}
	took, err := create.run(ctx)
	return took.wall, err
}
