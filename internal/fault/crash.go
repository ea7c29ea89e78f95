package fault

import (
	"context"

	"vlab/internal/agent"
	"vlab/internal/predict"
)

func crash() Kind {
	return Kind{
		Name:  "crash",
		Doc:   "One replica's processes end at once, by SIGKILL. The kubelet starts its container again.",
		Proof: "The processes ran, and have ended.",
		Undo:  "None is needed.",
		Model: "A replica that restarts.",
		Aim: onReplica(predict.Crash, func(ctx context.Context, bench Bench, r replica) (*Injection, error) {
			injection, err := armKill(ctx, bench, inPods(r.Name, r.Pod), r.node, agent.Kill)
			injection.Work = r.restarted(bench)
			return injection, err
		}),
	}
}
