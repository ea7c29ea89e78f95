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
		Aim: func(*schema.Values, Scene) (Fault, hcl.Diagnostics) {
			return Fault{Model: predict.Nothing, Arm: func(context.Context, Bench) (*Injection, error) {
				return &Injection{}, nil
			}}, nil
		},
	}
}
