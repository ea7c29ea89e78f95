package fault

import (
	"context"

	"vlab/internal/agent"
	"vlab/internal/predict"
)

func livenessRestart() Kind {
	return Kind{
		Name: "liveness_restart",
		Doc: "One replica fails its liveness probe, and keeps serving until the kubelet restarts it. " +
			"It stands for a liveness probe that is too strict. The fault needs vlab's own server as the workload.",
		Proof: "The probe succeeded before the fault, and fails now.",
		Undo:  "None is needed, because the restart ends the fault.",
		Model: "The replica restarts once, and requests fail for at most 4.5 s.",
		Resolve: onOwnServer(onReplica(predict.FailedLiveness, func(ctx context.Context, env Env, r replica) (*Injection, error) {
			injection, err := r.armOrder(ctx, env, agent.FailLivenessPath, agent.LivenessPath)
			injection.Work = r.restarted(env)
			return injection, err
		})),
	}
}
