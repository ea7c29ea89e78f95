package fault

import (
	"context"

	"vlab/internal/agent"
	"vlab/internal/predict"
)

func livenessRestart() Kind {
	return Kind{
		Name:  "liveness_restart",
		Doc:   "One replica of vlab's own server fails its liveness probe, and serves on until the kubelet restarts it.",
		Proof: "The probe succeeded, and fails now.",
		Undo:  "None is needed: the restart ends it.",
		Model: "A replica that restarts.",
		Resolve: onOwnServer(onReplica(predict.FailedLiveness, func(ctx context.Context, env Env, r replica) (*Injection, error) {
			injection, err := r.armOrder(ctx, env, agent.FailLivenessPath, agent.LivenessPath)
			injection.Work = r.restarted(env)
			return injection, err
		})),
	}
}
