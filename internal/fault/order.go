package fault

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"time"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/agent"
	"vlab/internal/kube"
	"vlab/schema"
)

// onOwnServer restricts a fault to vlab's own server, which takes orders.
func onOwnServer(resolve Resolver) Resolver {
	return func(args *schema.Values, in Scene) (Fault, hcl.Diagnostics) {
		f, diags := resolve(args, in)
		if diags == nil && !in.Workload.OwnServer() {
			diags = hcl.Diagnostics{args.Errorf(nil, "Only vlab's own server can do this",
				"%s asks the server to misbehave. For another workload, use crash, app_stall or script.", args.Label())}
		}
		return f, diags
	}
}

func (r replica) ask(ctx context.Context, env Env, method, path string) (agent.Fetched, error) {
	url := "http://" + netip.AddrPortFrom(r.ips()[0], agent.ControlPort).String() + path
	reply, err := env.Agents.Call(ctx, r.node, agent.Call{Fetch: &agent.Fetch{Method: method, URL: url, Timeout: 2 * time.Second}})
	return kube.ValueOf(reply.Fetched), err
}

// armOrder returns an injection that gives a replica an order, after which one of the kubelet's
// probes fails.
func (r replica) armOrder(ctx context.Context, env Env, order, probePath string) (*Injection, error) {
	check := func(ctx context.Context, fails bool) error {
		answer, err := r.ask(ctx, env, http.MethodGet, probePath)
		if err == nil && (answer.Status != http.StatusOK) != fails {
			err = fmt.Errorf("the replica %s answers %s with %d", r.Name, probePath, answer.Status)
		}
		return err
	}
	return &Injection{
		Do: func(ctx context.Context) error {
			_, err := r.ask(ctx, env, http.MethodPost, order)
			return err
		},
		Proof: func(ctx context.Context) error { return check(ctx, true) },
	}, check(ctx, false)
}
