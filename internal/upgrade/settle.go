package upgrade

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"vlab/internal/kube"
	"vlab/internal/wait"
)

const (
	settleLimit = 4 * time.Minute
	// calm is how long a control plane must look well. A new kubelet may restart all its static pods,
	// and begins that only after it has reported Ready.
	calm = 5 * time.Second
)

// settle waits until a control plane works under its new kubelet. A drain before that would find
// nothing to replace its pods, and clients would pay for vlab's hurry.
func (u *Upgrade) settle(ctx context.Context, node string) error {
	var wellSince time.Time
	err := wait.Poll(ctx, settleLimit, "the control plane", func() error {
		if err := u.staticPodsReady(ctx, node); err != nil {
			wellSince = time.Time{}
			return err
		}
		if wellSince.IsZero() {
			wellSince = time.Now()
		}
		if time.Since(wellSince) < calm {
			return errors.New("its pods do not stay Ready")
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := u.awaitLeader(ctx, kube.ControllerManager); err != nil {
		return err
	}
	return u.awaitLeader(ctx, "kube-scheduler")
}

func (u *Upgrade) staticPodsReady(ctx context.Context, node string) error {
	for _, component := range components() {
		pod, err := u.client.Core.Pods(metav1.NamespaceSystem).Get(ctx, component+"-"+u.cluster.Container(node), metav1.GetOptions{})
		if err != nil {
			return err
		}
		if !kube.PodReady(pod) {
			return fmt.Errorf("%s is not Ready: %s", component, kube.PodState(pod))
		}
	}
	return nil
}

// awaitLeader waits for a renewal, since a component is Ready while it waits for its predecessor's Lease to expire.
func (u *Upgrade) awaitLeader(ctx context.Context, component string) error {
	var first time.Time
	return wait.Poll(ctx, settleLimit, "a leader of "+component, func() error {
		renewed, err := u.client.LastRenewal(ctx, metav1.NamespaceSystem, component)
		if first.IsZero() {
			first = renewed
		}
		if err == nil && renewed.Equal(first) {
			return errors.New("nobody renews its Lease")
		}
		return err
	})
}

// components names the static pods of a control plane, and their images.
func components() []string {
	return []string{"etcd", "kube-apiserver", kube.ControllerManager, "kube-scheduler"}
}
