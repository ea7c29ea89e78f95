package cluster

import (
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"vlab/internal/kube"
)

// Node returns a node by its short name, or nil.
func (conn *Conn) Node(name string) *corev1.Node {
	return conn.View.Nodes.Get("", conn.Cluster.Container(name))
}

// Heartbeat returns the Lease that a node's kubelet renews.
func (conn *Conn) Heartbeat(node string) Lease {
	return conn.Lease(kube.Name{Namespace: corev1.NamespaceNodeLease, Name: conn.Cluster.Container(node)})
}

// NodesReady returns nil if all nodes are Ready.
func (conn *Conn) NodesReady() error {
	for _, node := range conn.Cluster.Nodes() {
		if !kube.NodeReady(conn.Node(node)) {
			return fmt.Errorf("the node %q is not Ready", node)
		}
	}
	return nil
}

// NodesAlive returns nil if all nodes are Ready, and their kubelets show that they live.
func (conn *Conn) NodesAlive() error {
	if err := conn.NodesReady(); err != nil {
		return err
	}
	leases := conn.View.Leases.All()
	for _, node := range conn.Cluster.Nodes() {
		if err := kube.Heartbeat(conn.Cluster.Container(node), leases); err != nil {
			return fmt.Errorf("the node %q is Ready, but %w", node, err)
		}
	}
	return nil
}

// Healthy returns nil if the nodes are alive, and every DaemonSet runs where it should.
func (conn *Conn) Healthy() error {
	if err := conn.NodesAlive(); err != nil {
		return err
	}
	pods := conn.View.Pods.All()
	for _, set := range conn.View.DaemonSets.All() {
		for _, node := range conn.View.Nodes.All() {
			if err := kube.Daemon(set, node, pods); err != nil {
				return fmt.Errorf("on the node %q, the DaemonSet %s %w", conn.Cluster.Node(node.Name), set.Name, err)
			}
		}
	}
	return nil
}

// Controlled returns a check that is nil once the controller manager has shown a sign of life from now
// on. That also proves etcd, the API server and the watches.
func (conn *Conn) Controlled() func() error {
	name := kube.Name{Namespace: metav1.NamespaceSystem, Name: kube.ControllerManager}
	before := conn.Lease(name)
	return func() error {
		// One that runs without an election has no Lease.
		if now := conn.Lease(name); now == before && now.UID != "" {
			return errors.New("the controller manager is silent")
		}
		return nil
	}
}
