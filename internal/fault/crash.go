package fault

import (
	"context"

	"vlab/internal/agent"
	"vlab/internal/predict"
)

func crash() Kind {
	return Kind{
		Name: "crash",
		Doc: "All processes of one replica are ended with SIGKILL. The kubelet starts the container again. " +
			"It stands for an application's crash or an out-of-memory kill.",
		Proof: "The processes ran before the fault, and have ended.",
		Model: "The replica restarts once, and requests fail for at most 4.5 s.",
		Resolve: onReplica(predict.Crash, func(ctx context.Context, env Env, r replica) (*Injection, error) {
			injection, err := killer(agent.Kill)(ctx, env, InPods(r.Name, r.Pod), r.node)
			if err == nil {
				injection.Work = r.restarted(env)
			}
			return injection, err
		}),
	}
}
