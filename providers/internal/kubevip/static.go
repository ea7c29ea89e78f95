package kubevip

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"vlab/internal/balancer/kubevip"
	"vlab/internal/cluster"
)

const nonceAnnotation = "vlab/nonce"

// template returns the file from which the mover makes static pods.
func template(pod *corev1.Pod) ([]byte, error) {
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, nonceAnnotation, kubevip.StaticNonce)
	text, err := json.Marshal(pod)
	// Where the user's own text has the nonce, JSON can spell it another way.
	disguised := fmt.Sprintf(`\u%04x%s`, kubevip.StaticNonce[0], kubevip.StaticNonce[1:])
	annotation := func(value string) []byte { return []byte(`"` + nonceAnnotation + `":"` + value + `"`) }
	text = bytes.ReplaceAll(text, []byte(kubevip.StaticNonce), []byte(disguised))
	return bytes.Replace(text, annotation(disguised), annotation(kubevip.StaticNonce), 1), err
}

func digest(text []byte) string { return fmt.Sprintf("%x", sha256.Sum256(text)) }

// writeTemplate gives the template to all control planes, so that a change to nodes is only a move.
func (p Provider) writeTemplate(ctx context.Context, in cluster.Cluster, text []byte) error {
	for _, node := range in.ControlPlanes() {
		_, err := p.Host.Docker.Exec(ctx, in.Container(node), bytes.NewReader(text), "sh", "-c", "umask 077 && cat >"+kubevip.StaticTemplate)
		if err != nil {
			return fmt.Errorf("cannot write kube-vip's static pod on %q: %w", node, err)
		}
	}
	return nil
}

func (p Provider) removeTemplate(ctx context.Context, in cluster.Cluster) error {
	return p.onEach(ctx, in, in.ControlPlanes(), "rm", "-f", kubevip.StaticTemplate, kubevip.StaticTemplate+".new")
}

func (p Provider) onEach(ctx context.Context, in cluster.Cluster, nodes []string, command ...string) error {
	for _, node := range nodes {
		if _, err := p.Host.Docker.Exec(ctx, in.Container(node), nil, command...); err != nil {
			return fmt.Errorf("on the node %q: %w", node, err)
		}
	}
	return nil
}

// inspectStatic says which file is not as vlab wrote it, and which nodes have a static pod that
// should not, or lack one.
func (p Provider) inspectStatic(ctx context.Context, in cluster.Cluster, vip resource) (edit string, misplaced []string, err error) {
	const show = `cat ` + kubevip.StaticTemplate + ` 2>/dev/null; printf '\0'; cat ` + kubevip.StaticPod + ` 2>/dev/null; true`
	for _, node := range in.ControlPlanes() {
		out, err := p.Host.Docker.Exec(ctx, in.Container(node), nil, "sh", "-c", show)
		if err != nil {
			return "", nil, err
		}
		text, pod, _ := strings.Cut(out, "\x00")
		switch {
		case text == "":
			return fmt.Sprintf("static pod on %q was deleted", node), nil, nil
		case digest([]byte(text)) != staticPod.Get(vip.Computed) || pod != "" && !copyOf(text, pod):
			return fmt.Sprintf("static pod on %q was edited", node), nil, nil
		case (pod != "") != slices.Contains(vip.Nodes, node):
			misplaced = append(misplaced, node)
		}
	}
	return "", misplaced, nil
}

// copyOf reports whether pod is the template with some nonce.
func copyOf(template, pod string) bool {
	before, after, _ := strings.Cut(template, kubevip.StaticNonce)
	rest, starts := strings.CutPrefix(pod, before)
	nonce, ends := strings.CutSuffix(rest, after)
	return starts && ends && !strings.Contains(nonce, `"`)
}
