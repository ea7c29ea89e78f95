package custom

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"vlab/internal/balancer"
	"vlab/internal/cluster"
	"vlab/internal/kube"
	"vlab/internal/phrase"
	"vlab/internal/wait"
)

// api is what the drivers need of Kubernetes.
type api interface {
	pods() []*corev1.Pod
	// replace deletes pods, and waits until they are gone.
	replace(context.Context, []*corev1.Pod) error
	// describe shows what may explain a failure.
	describe(context.Context) string
}

type liveAPI struct {
	announcer Announcer
	conn      *cluster.Conn
	service   kube.Name
}

func (l liveAPI) pods() []*corev1.Pod { return l.announcer.Pods(l.conn) }

func (l liveAPI) replace(ctx context.Context, pods []*corev1.Pod) error {
	var grace time.Duration
	for _, pod := range pods {
		grace = max(grace, time.Duration(kube.ValueOf(pod.Spec.TerminationGracePeriodSeconds))*time.Second)
	}
	return l.conn.Replace(ctx, grace+restLimit, pods...)
}

func (l liveAPI) describe(ctx context.Context) string {
	pods := l.conn.Client.Describe(ctx, l.conn.View, l.pods())
	service, err := l.conn.Client.Core.Services(l.service.Namespace).Get(ctx, l.service.Name, metav1.GetOptions{})
	if err != nil || l.announcer.Request.ExternalIPs {
		return pods
	}
	var given []string
	for _, ingress := range service.Status.LoadBalancer.Ingress {
		given = append(given, ingress.IP)
	}
	for _, vip := range l.announcer.Addresses {
		if !slices.Contains(given, vip.String()) {
			return fmt.Sprintf("\nThe status of the Service %s has the addresses %v, and lacks %s. Have the service block ask for that.%s", l.service, given, vip, pods)
		}
	}
	return pods
}

// findPods returns nil if each node has a pod, in whatever state. An operator may take a moment to make them.
func (a Announcer) findPods(ctx context.Context, conn *cluster.Conn) error {
	unmet, err := wait.Watch(ctx, balancer.Margin, func() error {
		var placed []string
		for _, pod := range a.Pods(conn) {
			placed = append(placed, conn.Cluster.Node(pod.Spec.NodeName))
		}
		switch lacking := cluster.Without(a.Nodes, placed...); {
		case len(placed) == 0:
			return fmt.Errorf("no pod in the namespace %s matches %s: install the announcer with a manifest block, or correct pods%s", a.Namespace, a.Selector, a.nearMisses(conn))
		case len(lacking) > 0:
			return fmt.Errorf("the announcer has no pod on %s: set nodes to those on which it runs%s", phrase.And(phrase.Quoted(lacking)), a.nearMisses(conn))
		}
		return nil
	})
	return cmp.Or(err, unmet)
}

// nearMisses lists the pods that the user may have meant: those with the labels, or else those in the namespace.
func (a Announcer) nearMisses(conn *cluster.Conn) string {
	pods := conn.View.Pods.Where(func(pod *corev1.Pod) bool { return a.Selector.Matches(labels.Set(pod.Labels)) })
	if len(pods) == 0 {
		pods = conn.View.Pods.Where(func(pod *corev1.Pod) bool { return pod.Namespace == a.Namespace })
	}
	var b strings.Builder
	for _, pod := range pods {
		fmt.Fprintf(&b, "\nPod %s/%s on %q has %s", pod.Namespace, pod.Name, conn.Cluster.Node(pod.Spec.NodeName), labels.FormatLabels(pod.Labels))
	}
	return b.String()
}

// Restart implements [balancer.Balancer]. A pod that no controller would make anew stays, and so do the addresses then.
func (a Announcer) Restart(ctx context.Context, conn *cluster.Conn) error {
	pods := a.Pods(conn)
	old := slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool { return !replaceable(pod) })
	// A new pod may add the address at any time, so it has to go before the old pods do.
	if len(old) == len(pods) {
		if err := balancer.RemoveAddresses(ctx, conn, a.Addresses); err != nil {
			return err
		}
	}
	if err := (liveAPI{announcer: a, conn: conn}).replace(ctx, old); err != nil {
		return err
	}
	return a.findPods(ctx, conn)
}
