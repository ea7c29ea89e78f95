package cluster

import (
	"context"
	"errors"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"vlab/internal/docker"
	"vlab/internal/kube"
	"vlab/internal/wait"
)

// Conn is a live cluster, with watches on it.
type Conn struct {
	Cluster Cluster
	Client  *kube.Client
	View    *kube.View
	Docker  *docker.Client
	// Close ends the watches.
	Close context.CancelFunc
}

// Lease is the state of an election, or a node's heartbeat.
type Lease struct {
	// Holder is a node's short name. It is empty if the Lease is missing or released.
	Holder string
	// Version changes with each renewal.
	Version string
	// UID changes when the Lease is made anew.
	UID types.UID
	// Transitions counts how often it was acquired, the last time at Acquired.
	Transitions int
	Acquired    time.Time
}

// Lease returns a Lease as the watch last saw it.
func (conn *Conn) Lease(name kube.Name) Lease {
	return conn.LeaseOf(conn.View.Leases.Get(name.Namespace, name.Name))
}

// LeaseOf reads a Lease object, which may be nil.
func (conn *Conn) LeaseOf(lease *coordinationv1.Lease) Lease {
	if lease == nil || lease.Spec.HolderIdentity == nil {
		return Lease{}
	}
	l := Lease{Holder: conn.Cluster.Node(*lease.Spec.HolderIdentity), Version: lease.ResourceVersion, UID: lease.UID}
	if spec := lease.Spec; spec.LeaseTransitions != nil && spec.AcquireTime != nil {
		l.Transitions, l.Acquired = int(*spec.LeaseTransitions), spec.AcquireTime.Time
	}
	return l
}

// WatchThroughBackOff is [wait.Watch], with more time if a kubelet still holds a container back when the limit has
// passed. Each of its pauses is twice the last, so one is about as long as the container has been failing.
func (conn *Conn) WatchThroughBackOff(ctx context.Context, limit, failing time.Duration, over func() error) (unmet, err error) {
	const first, longest = 10 * time.Second, 5 * time.Minute
	if unmet, err = wait.Watch(ctx, limit, over); unmet == nil || len(conn.View.Pods.Where(kube.BackingOff)) == 0 {
		return unmet, err
	}
	return wait.Watch(ctx, min(failing+first, longest), over)
}

// Replace deletes pods, and waits until they are gone.
func (conn *Conn) Replace(ctx context.Context, limit time.Duration, pods ...*corev1.Pod) error {
	for _, pod := range pods {
		if err := kube.Delete(ctx, conn.Client.Core.Pods(pod.Namespace), pod.Name); err != nil {
			return err
		}
	}
	return wait.Until(ctx, limit, "rest", func() error {
		for _, pod := range pods {
			if conn.View.Pods.Current(pod) != nil {
				return errors.New("the pod " + pod.Name + " has not stopped")
			}
		}
		return nil
	})
}
