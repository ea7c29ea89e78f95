package fault

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/predict"
	"vlab/schema"
)

var lossRatio = schema.Number("ratio", "The chance that each packet is lost, from 0.01 to 0.9.").Default(0.1).Check(func(x float64) error {
	if x < 0.01 || x > 0.9 {
		return errors.New("it must be from 0.01 to 0.9, such as 0.1 for one packet in ten")
	}
	return nil
})

func packetLoss() Kind {
	return Kind{
		Name: "packet_loss",
		Doc: "A random share of IP packets is dropped: either of the packets that arrive at one node, or of the packets for one replica. " +
			"ARP and NDP still pass. It stands for a faulty or overloaded link. The default `hold` is 10s.",
		Proof: "Twenty connections in a row succeeded promptly before the fault. Now at least one connection gets no answer.",
		Undo:  "vlab removes its firewall rules.",
		Args:  []schema.Field{nodeOrReplica, lossRatio},
		Resolve: func(args *schema.Values, in Scene) (Fault, hcl.Diagnostics) {
			const steps = 10_000
			// A node that dropped what it sends would get an error at once, which no lost packet gives.
			drop := fmt.Sprintf("numgen random mod %d < %.0f drop", steps, steps*lossRatio.Get(args))
			model := func(s predict.Situation) predict.Model {
				return predict.Unexplained(s, "it depends on which packets chance takes")
			}
			f, diags := resolveLink(args, in, model, model, func(ctx context.Context, env Env, l link) (*Injection, error) {
				chain := arriving(`iifname "eth0" ` + drop)
				if l.replica != nil {
					chain = leaving(l.replica.to(drop))
				}
				return armLoss(ctx, env, l, chain)
			})
			f.Target = fmt.Sprintf("%.4g%% at %s", 100*lossRatio.Get(args), f.Target)
			return f, diags
		},
	}
}

func armLoss(ctx context.Context, env Env, l link, chain string) (*Injection, error) {
	from, to := l.ends(env)
	// check tries each family by itself, up to the first connection that fails.
	check := func(ctx context.Context, lossy bool) error {
		const connections = 20
		return onAll(to, func(address peer) error {
			for range connections {
				switch tried, err := env.dial(ctx, from, []peer{address}, patience); {
				case err != nil, tried[0].failed() && lossy:
					return err
				case tried[0].failed():
					return fmt.Errorf("connections to %s fail already", address)
				}
			}
			if lossy {
				return fmt.Errorf("every connection to %s is made", address)
			}
			return nil
		})
	}
	return &Injection{
		Actions: env.filtering([]string{l.node}, chain),
		Proof:   Soon(func(ctx context.Context) error { return check(ctx, true) }),
	}, check(ctx, false)
}
