package fault

import (
	"context"
	"net/http"

	"vlab/internal/agent"
	"vlab/internal/predict"
)

func cannotServe() Kind {
	return Kind{
		Name: "cannot_serve",
		Doc: "One replica answers every request with an error, such as 503 in HTTP, and fails its readiness probe. " +
			"It stands for an application that has lost its database. The fault needs vlab's own server as the workload.",
		Proof: "The probe succeeded before the fault, and fails now.",
		Undo:  "vlab tells the replica to serve again.",
		Model: "The replica's share of the requests fails until its readiness probe has failed `failure_threshold` times and the nodes' rules have followed.",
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
