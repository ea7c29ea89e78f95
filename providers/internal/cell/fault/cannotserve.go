package fault

import (
	"context"
	"net/http"

	"vlab/internal/probe"
	"vlab/providers/internal/cell/predict"
)

func cannotServe() Kind {
	return Kind{
		Name:  "cannot_serve",
		Doc:   "One replica of vlab's own server answers 503, or the like in its protocol, and fails its readiness probe.",
		Proof: "The probe succeeded, and fails now.",
		Undo:  "The replica is told to serve again.",
		Model: "A failing probe.",
		Aim: onOwnServer(onReplica(predict.Unready, func(ctx context.Context, bench Bench, r replica) (*Injection, error) {
			injection, err := r.armOrder(ctx, bench, probe.RefusePath+"?for="+bench.Expiry().String(), probe.ReadinessPath)
			injection.Undo = func(ctx context.Context) error {
				_, err := r.ask(ctx, bench, http.MethodPost, probe.ServePath)
				return err
			}
			return injection, err
		})),
	}
}
