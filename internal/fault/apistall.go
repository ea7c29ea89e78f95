package fault

import (
	"context"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/predict"
	"vlab/schema"
)

func apiStall() Kind {
	return Kind{
		Name:  "api_stall",
		Doc:   "The API server freezes for everyone, on every control plane.",
		Proof: "Each API server's process is stopped.",
		Undo:  "The processes are resumed.",
		Model: "A stalled API server.",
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
