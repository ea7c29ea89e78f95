package upgrade

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"vlab/internal/kube"
)

// kubeletLag is how many minor versions a kubelet may be behind the API server.
const kubeletLag = 3

// Proof returns nil if every API server, and the kubelet of every upgraded node, reports the new version.
func (u *Upgrade) Proof(ctx context.Context) error {
	var unmet error
	for _, node := range u.cluster.ControlPlanes() {
		got, err := u.serverVersion(ctx, node)
		if err == nil && got != u.To {
			err = fmt.Errorf("the API server on %s reports %s, not %s", node, got, u.To)
		}
		unmet = errors.Join(unmet, err)
	}
	return errors.Join(unmet, u.kubeletsUpgraded(ctx, u.nodes()...))
}

// serverVersion asks from inside the node, since the load balancer would pick any API server.
func (u *Upgrade) serverVersion(ctx context.Context, node string) (string, error) {
	const script = `kubectl --kubeconfig=/etc/kubernetes/admin.conf --server="https://$1:6443" --request-timeout=10s get --raw=/version`
	var answer struct{ GitVersion string }
	out, err := u.shell(ctx, node, script, u.cluster.Container(node))
	if err == nil {
		err = json.Unmarshal([]byte(out), &answer)
	}
	if err != nil {
		return "", fmt.Errorf("cannot ask the API server on %s for its version: %w", node, err)
	}
	return answer.GitVersion, nil
}

// kubeletsUpgraded asks the API server, for a view can be many seconds behind after that has restarted.
func (u *Upgrade) kubeletsUpgraded(ctx context.Context, nodes ...string) error {
	objects, unmet := u.client.Nodes(ctx)
	if unmet != nil {
		return unmet
	}
	for _, node := range nodes {
		switch object := objects[u.cluster.Container(node)]; {
		case !kube.NodeReady(object):
			unmet = errors.Join(unmet, fmt.Errorf("the node %q is not Ready", node))
		case object.Status.NodeInfo.KubeletVersion != u.To:
			unmet = errors.Join(unmet, fmt.Errorf("the kubelet on %s reports %s, not %s", node, object.Status.NodeInfo.KubeletVersion, u.To))
		}
	}
	return unmet
}

// checkVersions refuses what kubeadm would refuse only once the measurement has begun.
func (u *Upgrade) checkVersions(ctx context.Context) error {
	from, err := u.serverVersion(ctx, u.cluster.ControlPlanes()[0])
	if err != nil {
		return err
	}
	objects, err := u.client.Nodes(ctx)
	if err != nil {
		return err
	}
	var kubelets []string
	for _, object := range objects {
		kubelets = append(kubelets, object.Status.NodeInfo.KubeletVersion)
	}
	slices.Sort(kubelets)
	return checkSkew(from, u.To, kubelets)
}

func checkSkew(from, to string, kubelets []string) error {
	old, oldErr := version.ParseSemantic(from)
	target, targetErr := version.ParseSemantic(to)
	switch {
	case oldErr != nil || targetErr != nil:
		return errors.Join(oldErr, targetErr)
	case target.EqualTo(old):
		return fmt.Errorf("it runs Kubernetes %s already: give the cluster an older node_image, or -replace it if it was upgraded", from)
	case target.LessThan(old):
		return fmt.Errorf("it runs Kubernetes %s, and %s is older: choose a newer image", from, to)
	case target.Major() != old.Major() || target.Minor() > old.Minor()+1:
		return fmt.Errorf("it runs Kubernetes %s, and kubeadm cannot skip a minor version on the way to %s: choose an image of v%d.%d",
			from, to, old.Major(), old.Minor()+1)
	case target.PreRelease() != "":
		return fmt.Errorf("%s is not a release of Kubernetes, so kubeadm refuses it: choose the image of a release", to)
	}
	for _, text := range kubelets {
		if kubelet, err := version.ParseSemantic(text); err == nil && kubelet.Minor()+kubeletLag < target.Minor() {
			return fmt.Errorf("it has a kubelet of %s, more than %d minor versions behind %s: -replace the cluster", text, kubeletLag, to)
		}
	}
	return nil
}
