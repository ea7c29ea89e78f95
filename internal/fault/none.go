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
		Doc:   "Nothing is broken. Use it as a control beside another cell, or to check the steady state.",
		Model: "No request fails, and the VIP does not move.",
		Resolve: func(*schema.Values, Scene) (Fault, hcl.Diagnostics) {
			return Fault{Model: predict.Nothing, Arm: func(context.Context, Env) (*Injection, error) {
				return &Injection{}, nil
			}}, nil
		},
	}
}
