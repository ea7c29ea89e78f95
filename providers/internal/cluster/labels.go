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

	"vlab/internal/wait"
	"vlab/providers/internal/attr"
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
func (p Provider) settle(ctx context.Context, c resource) error {
	conn, err := p.Host.Connect(ctx, c.Cluster)
	if err != nil {
		return err
	}
	defer conn.Close()
	ready := conn.NodesReady
	if attr.CNI.Get(c.Args) == attr.NoCNI {
		ready = conn.NodesJoined
	}
	if err := wait.Until(ctx, 3*time.Minute, "the nodes", ready); err != nil {
		return err
	}
	for _, node := range c.Nodes() {
		if err := conn.Client.EditNode(ctx, c.Container(node), labeller(c, node)); err != nil {
			return fmt.Errorf("cannot label the node %q: %w", node, err)
		}
	}
	return nil
}

// labeller returns the edit that gives a node the labels and taints of its block.
func labeller(c resource, node string) func(*corev1.Node) {
	var block *schema.Values
	for _, b := range worker.All(c.Args) {
		if b.Label() == node {
			block = b
		}
	}
	want := map[string]string{nodeLabel: node, corev1.LabelTopologyZone: c.Zone(node)}
	maps.Copy(want, labels.Get(block))
	return func(n *corev1.Node) { relabel(n, want, taints.Get(block)) }
}

// mislabelled reports whether the edit would change a node's labels or taints.
func mislabelled(node *corev1.Node, edit func(*corev1.Node)) bool {
	edited := node.DeepCopy()
	edit(edited)
	return !maps.Equal(node.Labels, edited.Labels) || slices.ContainsFunc(edited.Spec.Taints, func(want corev1.Taint) bool {
		return !slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.ToString() == want.ToString() })
	})
}

// relabel replaces the labels and taints that vlab put on a node, and leaves all others.
func relabel(node *corev1.Node, wantLabels map[string]string, wantTaints []string) {
	for key := range strings.FieldsSeq(node.Annotations[ownLabels]) {
		delete(node.Labels, key)
	}
	for key, value := range wantLabels {
		metav1.SetMetaDataLabel(&node.ObjectMeta, key, value)
	}

	for _, s := range slices.Concat(strings.Fields(node.Annotations[ownTaints]), wantTaints) {
		own := attr.ParseTaint(s)
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool { return own.MatchTaint(&t) })
	}
	for _, s := range wantTaints {
		node.Spec.Taints = append(node.Spec.Taints, attr.ParseTaint(s))
	}

	metav1.SetMetaDataAnnotation(&node.ObjectMeta, ownLabels, strings.Join(slices.Sorted(maps.Keys(wantLabels)), " "))
	metav1.SetMetaDataAnnotation(&node.ObjectMeta, ownTaints, strings.Join(wantTaints, " "))
}
