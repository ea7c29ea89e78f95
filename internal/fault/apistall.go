package fault

import (
	"context"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/predict"
	"vlab/schema"
)

func apiStall() Kind {
	return Kind{
		Name: "api_stall",
		Doc: "The API server is frozen on every control plane, and answers nobody. " +
			"It stands for an overloaded control plane or a stalled etcd.",
		Proof: "Each API server's process is stopped.",
		Undo:  "vlab resumes the processes.",
		Model: "Under a Lease, the VIP stays and no request to a Service fails if `hold` is at least 0.25 s below both `renew_deadline` and `lease_duration` − `retry_period`. " +
			"A longer stall has no prediction, because any node may win the Lease afterwards.",
		Resolve: func(_ *schema.Values, in Scene) (Fault, hcl.Diagnostics) {
			return Fault{
				Model: predict.Stall,
				Arm: func(ctx context.Context, env Env) (*Injection, error) {
					return armFreeze(ctx, env, named(apiServer), in.Cluster.ControlPlanes()...)
				},
			}, nil
		},
	}
}
