package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"vlab/internal/kube"
	"vlab/internal/wait"
)

// NeedsNoCNI reports whether a pod can start on a node that has none, and so is not Ready.
func NeedsNoCNI(pod corev1.PodSpec) bool {
	return pod.HostNetwork && (pod.NodeName != "" || kube.Tolerates(pod, corev1.Taint{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoSchedule}))
}

// lacksCNI reports whether a kubelet runs, and says that it has no pod network.
func lacksCNI(node *corev1.Node) bool {
	return node != nil && slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionFalse && strings.Contains(c.Message, "NetworkReady=false")
	})
}

// NodesJoined returns nil if each node is Ready, or waits for a CNI.
func (conn *Conn) NodesJoined() error {
	for _, node := range conn.Cluster.Nodes() {
		if !lacksCNI(conn.Node(node)) && !kube.NodeReady(conn.Node(node)) {
			return fmt.Errorf("the node %q is not Ready", node)
		}
	}
	return nil
}

// HasCNI returns nil unless a node waits for one.
func (conn *Conn) HasCNI() error {
	if lacking := conn.Cluster.Where(func(n Node) bool { return lacksCNI(conn.Node(n.Name)) }); len(lacking) > 0 {
		return fmt.Errorf(`the node %q has no CNI. With cni = "none", a manifest must bring one to every node, and come first by depends_on`, lacking[0])
	}
	return nil
}

// CNIMayCome reports whether the cluster has a pod that could bring one. Those of Kubernetes itself do not.
func (conn *Conn) CNIMayCome() bool {
	return slices.ContainsFunc(conn.View.Pods.All(), func(pod *corev1.Pod) bool {
		_, static := pod.Annotations[corev1.MirrorPodAnnotationKey]
		return pod.Spec.HostNetwork && pod.Spec.NodeName != "" && !static && !IsKubeProxy(pod)
	})
}

// AwaitCNI returns when every node has one. A kubelet notices it some seconds after the CNI's pod is ready.
func (conn *Conn) AwaitCNI(ctx context.Context) error {
	return wait.Until(ctx, 2*time.Minute, "the pod network", func() error {
		err := conn.HasCNI()
		if err != nil && !conn.CNIMayCome() {
			return wait.Hopeless(err)
		}
		return err
	})
}

// KubeProxy is the name of its DaemonSet, its container and its process.
const KubeProxy = "kube-proxy"

// IsKubeProxy reports whether a pod is one of kubeadm's DaemonSet.
func IsKubeProxy(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOf(pod)
	return pod.Namespace == metav1.NamespaceSystem && owner != nil && owner.Kind == "DaemonSet" && owner.Name == KubeProxy
}
