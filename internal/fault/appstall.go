package fault

import (
	"context"

	"vlab/internal/predict"
)

func appStall() Kind {
	return Kind{
		Name: "app_stall",
		Doc: "All processes of one replica are frozen. Their sockets stay open, so the kernel accepts connections that nobody answers. " +
			"It stands for a deadlock or a long garbage collection.",
		Proof: "The processes ran before the fault, and are stopped now.",
		Undo:  "vlab resumes the processes.",
		Model: "The replica's share of the requests fails until its readiness probe has failed `failure_threshold` times and the nodes' rules have followed. " +
			"Each probe must time out first. Nothing is predicted if the liveness probe may restart the replica first.",
		Resolve: onReplica(predict.Hung, func(ctx context.Context, env Env, r replica) (*Injection, error) {
			return armFreeze(ctx, env, InPods(r.Name, r.Pod), r.node)
		}),
	}
}
