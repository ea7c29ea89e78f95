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
		Resolve: onOwnServer(onReplica(predict.Unready, func(ctx context.Context, env Env, r replica) (*Injection, error) {
			injection, err := r.armOrder(ctx, env, agent.RefusePath+"?for="+env.Expiry.String(), agent.ReadinessPath)
			injection.Locks = []string{"the readiness of " + r.Name}
			injection.Undo = func(ctx context.Context) error {
				_, err := r.ask(ctx, env, http.MethodPost, agent.ServePath)
				return err
			}
			return injection, err
		})),
	}
}
