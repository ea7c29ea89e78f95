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
		Doc: "One replica vanishes without closing its connections: " +
			"its packets are dropped in both directions, and its pod is deleted at once. " +
			"It stands for a peer that dies and sends neither a FIN nor a reset. " +
			"A connection that the replica's own node masquerades is still reset, because Linux forgets the connection when the pod's interface goes.",
		Proof: "The replica accepted a connection before the fault, and a connection times out now. " +
			"The API server shows that the pod is gone.",
		Undo: "vlab removes its firewall rules.",
		Model: "New connections can fail for up to 1.5 s, until the nodes' rules follow. `pre_stop` does not help. " +
			"A held connection can stall until one of its keep-alives ends it.",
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
	pods, whole, silent := []*corev1.Pod{r.Pod}, len(staying(env)), injection.Proof
	injection.Do = func(ctx context.Context) error {
		return env.Conn.Client.Core.Pods(r.Namespace).Delete(ctx, r.Name, *metav1.NewDeleteOptions(0))
	}
	injection.Proof = func(ctx context.Context) error { return cmp.Or(silent(ctx), allLeaving(env, pods)(ctx)) }
	injection.Work = until(func() error { return replaced(env, pods, whole) })
	return injection, nil
}
