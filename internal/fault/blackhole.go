package fault

import (
	"context"

	"vlab/internal/agent"
	"vlab/internal/predict"
)

func blackhole() Kind {
	return Kind{
		Name: "blackhole",
		Doc: "Every packet for one replica is dropped, including the kubelet's probes. " +
			"It stands for a broken route to a pod, or a firewall that drops its traffic.",
		Proof: "The replica accepted a connection before the fault, and a connection times out now.",
		Undo:  "vlab removes its firewall rules.",
		Model: "The replica's share of the requests fails until its readiness probe has failed `failure_threshold` times and the nodes' rules have followed. " +
			"Each probe must time out first. Nothing is predicted if the liveness probe may restart the replica first.",
		Resolve: onReplica(predict.Hung, func(ctx context.Context, env Env, r replica) (*Injection, error) {
			return r.armFilter(ctx, env, agent.Timeout, leaving(r.to("drop")))
		}),
	}
}
