package session

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"vlab/internal/agent"
	"vlab/internal/cluster"
	"vlab/internal/phrase"
	"vlab/internal/record"
	"vlab/internal/wait"
)

// RouteByZone has each node's rules follow the zone hints of a workload that is at rest.
//
// The kube-proxy of Kubernetes 1.34 can miss its node's zone when it starts, and then ignores all hints for as long as
// it runs. So can its successor.
func (n *nodes) RouteByZone(ctx context.Context, run *record.Run) error {
	if !n.Cluster.HasKubeProxy() || !n.s.workload.HasHints() {
		return nil
	}
	rules, err := n.s.rules(ctx)
	if err != nil {
		return err
	}
	// Rules that lack the newest replica would pass for good ones.
	if err := wait.Sleep(ctx, n.Cluster.Timers().ProxySync); err != nil {
		return err
	}
	for _, node := range n.Cluster.Nodes() {
		if err := n.routeByZone(ctx, run, node, rules); err != nil {
			return err
		}
	}
	return nil
}

func (n *nodes) routeByZone(ctx context.Context, run *record.Run, node string, rules *agent.Rules) error {
	const mostRestarts = 5
	for restarts := 0; ; restarts++ {
		err := n.awaitZonalRules(ctx, node, rules)
		timeout, ignores := errors.AsType[*wait.Timeout](err)
		if !ignores || restarts == mostRestarts {
			return err
		}
		if restarts == 0 {
			run.Findings = append(run.Findings, record.Finding{Kind: record.Unsettled, Text: fmt.Sprintf("before the run, %s, so vlab restarted it", timeout.Unmet)})
		}
		proxies := n.View.Pods.Where(func(pod *corev1.Pod) bool {
			return cluster.IsKubeProxy(pod) && pod.Spec.NodeName == n.Cluster.Container(node)
		})
		if err := n.Replace(ctx, restLimit, proxies...); err != nil {
			return err
		}
		if err := wait.Until(ctx, restLimit, "rest", n.Healthy); err != nil {
			return err
		}
	}
}

func (n *nodes) awaitZonalRules(ctx context.Context, node string, rules *agent.Rules) error {
	const slack = 4 * time.Second
	return wait.Poll(ctx, n.Cluster.Timers().ProxySync+slack, "routing by zone", func() error {
		reply, err := n.s.agents.Call(ctx, node, agent.Call{ReadRules: rules})
		if err != nil {
			return wait.Hopeless(fmt.Errorf("cannot read kube-proxy's rules: %w", err))
		}
		if strays := n.s.workload.Strays(node, reply.Rules); len(strays) > 0 {
			return fmt.Errorf("kube-proxy on %q ignored the zone hints and also routed to %s", node, phrase.And(phrase.Quoted(strays)))
		}
		return nil
	})
}
