package cluster

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"vlab/providers/internal/lab"
	"vlab/providers/internal/wait"
	"vlab/schema"
)

const (
	// nodeLabel has a node's short name, for people with kubectl.
	nodeLabel = "vlab/node"
	// These annotations list what vlab has put on a node, so that it can take it off again.
	ownLabels = "vlab/labels"
	ownTaints = "vlab/taints"
)

// settle waits for the nodes, which kind does not, and gives them their labels and taints.
func (p Provider) settle(ctx context.Context, c lab.Cluster) error {
	conn, err := p.Host.Connect(ctx, c)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := wait.Until(ctx, 3*time.Minute, "the nodes", conn.NodesReady); err != nil {
		return err
	}
	blocks := map[string]*schema.Values{}
	for _, block := range worker.All(c.Args) {
		blocks[block.Label()] = block
	}
	for _, node := range c.Nodes() {
		want := map[string]string{nodeLabel: node, corev1.LabelTopologyZone: c.Zone(node)}
		maps.Copy(want, labels.Get(blocks[node]))
		err := conn.Client.EditNode(ctx, c.Container(node), func(n *corev1.Node) { relabel(n, want, taints.Get(blocks[node])) })
		if err != nil {
			return fmt.Errorf("cannot label the node %q: %w", node, err)
		}
	}
	return nil
}

// relabel replaces the labels and taints that vlab put on a node, and leaves all others.
func relabel(node *corev1.Node, wantLabels map[string]string, wantTaints []string) {
	for key := range strings.FieldsSeq(node.Annotations[ownLabels]) {
		delete(node.Labels, key)
	}
	maps.Copy(node.Labels, wantLabels)

	for _, s := range slices.Concat(strings.Fields(node.Annotations[ownTaints]), wantTaints) {
		own := parseTaint(s)
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool { return own.MatchTaint(&t) })
	}
	for _, s := range wantTaints {
		node.Spec.Taints = append(node.Spec.Taints, parseTaint(s))
	}

	metav1.SetMetaDataAnnotation(&node.ObjectMeta, ownLabels, strings.Join(slices.Sorted(maps.Keys(wantLabels)), " "))
	metav1.SetMetaDataAnnotation(&node.ObjectMeta, ownTaints, strings.Join(wantTaints, " "))
}
