package fault

import (
	"context"

	"vlab/internal/agent"
	"vlab/internal/predict"
)

func blackhole() Kind {
	return Kind{
		Name:  "blackhole",
		Doc:   "Every packet for one replica is dropped, also the kubelet's probes.",
		Proof: "The replica accepted a connection, and one times out now.",
		Undo:  "The rules are removed.",
		Model: "A failing probe, which hangs.",
		Resolve: onReplica(predict.Hung, func(ctx context.Context, env Env, r replica) (*Injection, error) {
			return r.armFilter(ctx, env, agent.Timeout, leaving(r.to("drop")))
		}),
	}
}
