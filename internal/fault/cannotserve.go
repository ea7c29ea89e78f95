package fault

import (
	"context"
	"net/http"

	"vlab/internal/agent"
	"vlab/internal/predict"
)

func cannotServe() Kind {
	return Kind{
		Name:  "cannot_serve",
		Doc:   "One replica of vlab's own server answers 503, or the like in its protocol, and fails its readiness probe.",
		Proof: "The probe succeeded, and fails now.",
		Undo:  "The replica is told to serve again.",
		Model: "A failing probe.",
		Aim: onOwnServer(onReplica(predict.Unready, func(ctx context.Context, bench Bench, r replica) (*Injection, error) {
			injection, err := r.armOrder(ctx, bench, agent.RefusePath+"?for="+bench.Expiry().String(), agent.ReadinessPath)
			injection.Undo = func(ctx context.Context) error {
				_, err := r.ask(ctx, bench, http.MethodPost, agent.ServePath)
				return err
			}
			return injection, err
		})),
	}
}
