package fault

import (
	"context"

	"vlab/internal/probe"
	"vlab/providers/internal/cell/predict"
)

func livenessRestart() Kind {
	return Kind{
		Name:  "liveness_restart",
		Doc:   "One replica of vlab's own server fails its liveness probe, and serves on until the kubelet restarts it.",
		Proof: "The probe succeeded, and fails now.",
		Undo:  "None is needed: the restart ends it.",
		Model: "A replica that restarts.",
		Aim: onOwnServer(onReplica(predict.FailedLiveness, func(ctx context.Context, bench Bench, r replica) (*Injection, error) {
			injection, err := r.armOrder(ctx, bench, probe.FailLivenessPath, probe.LivenessPath)
			injection.Work = r.restarted(bench)
			return injection, err
		})),
	}
}
