package fault

import (
	"context"

	"vlab/internal/predict"
)

func appStall() Kind {
	return Kind{
		Name:  "app_stall",
		Doc:   "One replica's processes are stopped. Its sockets stay open, and its kernel accepts connections.",
		Proof: "The processes ran, and are stopped now.",
		Undo:  "They are resumed.",
		Model: "A failing probe, which hangs.",
		Resolve: onReplica(predict.Hung, func(ctx context.Context, env Env, r replica) (*Injection, error) {
			return armFreeze(ctx, env, InPods(r.Name, r.Pod), r.node)
		}),
	}
}
