package fault

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"vlab/internal/agent"
	"vlab/internal/monitor"
	"vlab/internal/wait"
)

// Injection is one use of a fault. Any field may be unset.
type Injection struct {
	// Actions has what is done on each node. The undo is journalled first, and the node's agent performs
	// it when the fault ends or expires.
	Actions map[string]NodeActions
	// Locks names what only one injection at a time may change, because the undo of either would end both.
	Locks []string
	// Do is vlab's own part, which comes after the actions. The fault is in place when it returns.
	Do func(context.Context) error
	// Proof returns nil if the fault is seen to be in place. It does not take the injection's word.
	Proof func(context.Context) error
	Work  Work
	// Undo is vlab's own part of the undo, which comes after the actions. The fault must end without it too.
	Undo func(context.Context) error
	// Gone is for an undo that vlab did not write. It returns nil if, after the heal, the fault is no longer seen.
	Gone func(context.Context) error
	// PowerCycle has the nodes that are killed and started in place of their undo.
	PowerCycle []string

	// Nodes has those that it acts on, if they are not the fault's.
	Nodes []string
	// Pods has those whose containers it hits by name. A reset replaces them if they have restarted.
	Pods []*corev1.Pod
	// NeedsReplica is set if it is in vain on nodes without one.
	NeedsReplica bool
	// By the end of Proof, Replicas has the pods that are hit, and Unreachable the nodes that clients cannot reach.
	// If Arm leaves Replicas nil, it is those on the fault's nodes.
	Replicas    []*corev1.Pod
	Unreachable []string
	// SilentIn has the family of each unreachable node that still answers in the VIP's other.
	SilentIn map[string]string
}

// NodeActions is an injection's part on one node.
type NodeActions struct {
	Inject, Undo []agent.Action
	// Untried keeps vlab from trying the undo beforehand, which for its own faults is harmless.
	Untried bool
}

// Work returns when a fault that is a piece of work is done, or else a [wait.Timeout] at the limit.
// The undo waits for it, whatever the hold.
type Work func(ctx context.Context, limit time.Duration) error

// Ready arms an injection, and adds what all faults have in common.
func (f Fault) Ready(ctx context.Context, env Env) (*Injection, error) {
	in, err := f.Arm(ctx, env)
	if err != nil {
		return nil, err
	}
	if in.Nodes == nil {
		in.Nodes = f.Nodes
	}
	if in.Replicas == nil {
		in.Replicas = replicasOn(env, in.Nodes...)
	}
	proof := in.Proof
	in.Proof = func(ctx context.Context) (err error) {
		if proof != nil {
			err = proof(ctx)
		}
		if err != nil {
			return fmt.Errorf("the fault did not take: %w", err)
		}
		switch {
		case f.OfReplicas:
			return env.checkUsed(in)
		case f.Isolates && f.Rounds == nil:
			in.Unreachable = in.Nodes
		case f.MayIsolate && env.VIP != nil:
			return in.findUnreachable(ctx, env)
		}
		return nil
	}
	return in, nil
}

// findUnreachable notes the nodes that give no answer at all outside the cluster in one of the VIP's families, not even
// a refusal. One port alone could be behind a firewall, so it also tries the one that clients use.
func (in *Injection) findUnreachable(ctx context.Context, env Env) error {
	silences := make([][]netip.Addr, len(in.Nodes))
	err := onAll(in.Nodes, func(node string) error {
		silent := &silences[slices.Index(in.Nodes, node)]
		for _, ip := range env.addresses(node) {
			if !slices.ContainsFunc(env.VIP.Addresses, func(vip netip.Addr) bool { return vip.Is6() == ip.Is6() }) {
				continue
			}
			if answers, err := env.answers(ctx, ip, kubeletPort, env.Workload.ServicePort(0)); err != nil {
				return err
			} else if !answers {
				*silent = append(*silent, ip)
			}
		}
		return nil
	})
	in.SilentIn = map[string]string{}
	for i, silent := range silences {
		if len(silent) == 0 {
			continue
		}
		if in.Unreachable = append(in.Unreachable, in.Nodes[i]); len(silent) < len(env.VIP.Addresses) {
			in.SilentIn[in.Nodes[i]] = familyName(silent[0])
		}
	}
	return err
}

// answers reports whether one of some ports accepts or refuses a connection from outside.
func (env Env) answers(ctx context.Context, ip netip.Addr, ports ...int) (bool, error) {
	for _, port := range ports {
		tried, err := env.dial(ctx, monitor.Outside, withPort(port, ip), min(env.ClientTimeout, time.Second))
		if err != nil || tried[0].Outcome != agent.Timeout && tried[0].Outcome != agent.Unreachable {
			return err == nil, err
		}
	}
	return false, nil
}

// onEach gives all the nodes the same actions.
func onEach(nodes []string, inject, undo []agent.Action) map[string]NodeActions {
	actions := map[string]NodeActions{}
	for _, node := range nodes {
		actions[node] = NodeActions{Inject: inject, Undo: undo}
	}
	return actions
}

// onAll checks nodes or addresses at once, since a check that waits for silence takes its time.
func onAll[T any](all []T, check func(T) error) error {
	var group errgroup.Group
	for _, one := range all {
		group.Go(func() error { return check(one) })
	}
	return group.Wait()
}

// Soon makes a proof of a condition that may take a moment to come true.
func Soon(condition func(context.Context) error) func(context.Context) error {
	return within(10*time.Second, condition)
}

func within(limit time.Duration, condition func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		return wait.Until(ctx, limit, "its effect", func() error { return condition(ctx) })
	}
}
