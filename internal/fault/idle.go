package fault

import (
	"context"
	"errors"
	"time"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/agent"
	"vlab/internal/predict"
	"vlab/internal/wait"
	"vlab/schema"
)

func idle() Kind {
	return Kind{
		Name: "idle",
		Doc: "The clients with pooled or held connections stop sending, and later use the same connections again. " +
			"It stands for a quiet period, in which a server or a NAT may drop idle connections. " +
			"A connection that broke shows in `failures` and `heal_outage`. " +
			"All other clients keep sending, including the newcomer, so they see what another fault does during the pause. " +
			"The default `hold` is 30s.",
		Proof: "None of the paused clients sends a request.",
		Undo:  "The clients send again.",
		Model: "With vlab's own server, no request fails.",
		Resolve: func(args *schema.Values, in Scene) (Fault, hcl.Diagnostics) {
			var diags hcl.Diagnostics
			if !in.Keeps {
				diags = append(diags, args.Errorf(nil, "No connection would lie idle", `Give the clients connection = "pooled" or "held".`))
			}
			return Fault{DefaultHold: 30 * time.Second, Model: predict.Idle, Arm: armIdle}, diags
		},
	}
}

func armIdle(_ context.Context, env Env) (*Injection, error) {
	var paused []string
	tell := func(call agent.Call) func(context.Context) error {
		return func(ctx context.Context) (err error) {
			paused, err = env.Agents.CallPersistentClients(ctx, call)
			return err
		}
	}
	return &Injection{
		Locks: []string{"the clients' pause"}, Do: tell(agent.Call{Pause: env.Expiry}), Undo: tell(agent.Call{Resume: true}),
		Proof: func(ctx context.Context) error {
			const batch = 250 * time.Millisecond // reports of requests travel together
			since := env.Monitor.Now()
			if err := wait.Sleep(ctx, env.ClientEvery+batch); err != nil || env.Monitor.LastSent(paused) <= since {
				return err
			}
			return errors.New("a client still sends")
		},
	}, nil
}
