package fault

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"vlab/internal/agent"
	"vlab/internal/predict"
)

func silentPeer() Kind {
	return Kind{
		Name: "silent_peer",
		Doc: "One replica vanishes without closing its connections: its packets are dropped both ways, and its pod is deleted at once. " +
			"A connection that the replica's own node masquerades is still reset, for Linux forgets it with the pod's interface.",
		Proof:   "The replica accepted a connection, and one times out now. The watch shows its pod gone.",
		Undo:    "The rules are removed.",
		Model:   "Replicas that leave, with no pause.",
		Resolve: onReplica(predict.Vanishing, armSilentPeer),
	}
}

func armSilentPeer(ctx context.Context, env Env, r replica) (*Injection, error) {
	// Once the pod's route has gone, the node would answer "unreachable" before the packet could leave.
	drop := r.to("drop")
	injection, err := r.armFilter(ctx, env, agent.Timeout, arriving(r.from("drop")), chain("prerouting", 0, drop), chain("output", 0, drop))
	if err != nil {
		return nil, err
	}
	pods, whole, silent := []*corev1.Pod{r.Pod}, len(env.Workload.Pods()), injection.Proof
	injection.Do = func(ctx context.Context) error {
		return env.Conn.Client.Core.Pods(r.Namespace).Delete(ctx, r.Name, *metav1.NewDeleteOptions(0))
	}
	injection.Proof = func(ctx context.Context) error { return cmp.Or(silent(ctx), allLeaving(env, pods)(ctx)) }
	injection.Work = until(func() error { return replaced(env, pods, whole) })
	return injection, nil
}
