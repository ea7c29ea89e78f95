package fault

import (
	"context"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/predict"
	"vlab/schema"
)

func none() Kind {
	return Kind{
		Name:  "none",
		Doc:   "Nothing happens: a control, or a check of the steady state.",
		Model: "Nothing fails and nothing moves.",
		Resolve: func(*schema.Values, Scene) (Fault, hcl.Diagnostics) {
			return Fault{Model: predict.Nothing, Arm: func(context.Context, Env) (*Injection, error) {
				return &Injection{}, nil
			}}, nil
		},
	}
}
