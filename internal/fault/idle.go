package fault

import (
	"context"
	"errors"
	"time"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/predict"
	"vlab/schema"
)

func idle() Kind {
	return Kind{
		Name:  "idle",
		Doc:   "The clients pause, and then use their connections again. It needs `connection = \"pooled\"`. What breaks shows in `failures` and `heal_outage`. The default `hold` is 30s.",
		Proof: "No client sends a request.",
		Undo:  "The clients go on.",
		Model: "With vlab's own server, nothing fails.",
		Aim: func(args *schema.Values, in Scene) (Fault, hcl.Diagnostics) {
			var diags hcl.Diagnostics
			if !in.Pooled {
				diags = append(diags, args.Errorf(nil, "No connection would lie idle", `Give the clients connection = "pooled".`))
			}
			return Fault{Hold: 30 * time.Second, Model: predict.Idle, Arm: func(_ context.Context, bench Bench) (*Injection, error) {
				return &Injection{Do: bench.Pause, Undo: bench.Resume, Proof: func(ctx context.Context) error {
					sending, err := bench.Sending(ctx)
					if sending {
						err = errors.New("a client still sends")
					}
					return err
				}}, nil
			}}, diags
		},
	}
}
