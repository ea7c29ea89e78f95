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
		Model: "A replica that restarts.",
		Resolve: onReplica(predict.Crash, func(ctx context.Context, env Env, r replica) (*Injection, error) {
			injection, err := killer(agent.Kill)(ctx, env, InPods(r.Name, r.Pod), r.node)
			if err == nil {
				injection.Work = r.restarted(env)
			}
			return injection, err
		}),
	}
}
