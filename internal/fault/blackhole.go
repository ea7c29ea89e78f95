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
		Aim: onReplica(predict.Hung, func(ctx context.Context, bench Bench, r replica) (*Injection, error) {
			return r.armFilter(ctx, bench, filter(leaving(r.to()+" drop")), agent.Timeout)
		}),
	}
}
