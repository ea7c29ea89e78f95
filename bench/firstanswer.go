package main

import (
	"cmp"
	"context"
	"errors"
	"net/http"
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
	if a.answered.IsZero() {
		return nil, skipped("this host has no route to the VIP, as when Docker runs in a virtual machine")
	}
	return []row{judge("", secondsOf(a.answered.Sub(a.began)), peer, atMost(1.3))}, nil
}

// awaitAnswer asks the VIP of the lab in a folder until that answers or ctx ends, as a script would.
// It does not take vlab's word, and returns the zero time if there was no answer.
func awaitAnswer(ctx context.Context, lab string) time.Time {
	const patience = 50 * time.Millisecond
	client := http.Client{Timeout: patience, Transport: &http.Transport{DisableKeepAlives: true}} // and no proxy
	for tick := time.Tick(patience); ctx.Err() == nil; <-tick {
		vip := addressIn(lab)
		if vip == "" {
			continue
		}
		if answer, err := client.Get("http://" + vip); err == nil { //nolint:noctx // the timeout is short
			if _ = answer.Body.Close(); answer.StatusCode == http.StatusOK {
				return time.Now()
			}
		}
	}
	return time.Time{}
}

// addressIn returns the VIP once the state has it.
func addressIn(lab string) string {
	state, _ := readJSON[struct {
		Resources []struct{ Computed struct{ Address string } }
	}](filepath.Join(lab, ".vlab", "state.json"))
	for _, r := range state.Resources {
		if r.Computed.Address != "" {
			return r.Computed.Address
		}
	}
	return ""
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
