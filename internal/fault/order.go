package fault

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/agent"
	"vlab/schema"
)

// onOwnServer restricts a fault to vlab's own server, which takes orders.
func onOwnServer(aim aimer) aimer {
	return func(args *schema.Values, in Scene) (Fault, hcl.Diagnostics) {
		f, diags := aim(args, in)
		if diags == nil && !in.OwnServer {
			diags = hcl.Diagnostics{args.Errorf(nil, "Only vlab's own server can do this",
				"%s asks the server to misbehave. For another workload, use crash, app_stall or script.", args.Label())}
		}
		return f, diags
	}
}

func (r replica) ask(ctx context.Context, bench Bench, method, path string) (agent.Fetched, error) {
	url := "http://" + net.JoinHostPort(r.Status.PodIP, strconv.Itoa(agent.ControlPort)) + path
	return bench.Fetch(ctx, r.node, agent.Fetch{Method: method, URL: url, Timeout: 2 * time.Second})
}

// armOrder returns an injection that gives a replica an order, after which one of the kubelet's
// probes fails.
func (r replica) armOrder(ctx context.Context, bench Bench, order, probePath string) (*Injection, error) {
	check := func(ctx context.Context, fails bool) error {
		answer, err := r.ask(ctx, bench, http.MethodGet, probePath)
		if err == nil && (answer.Status != http.StatusOK) != fails {
			err = fmt.Errorf("the replica %s answers %s with %d", r.Name, probePath, answer.Status)
		}
		return err
	}
	return &Injection{
		Do: func(ctx context.Context) error {
			_, err := r.ask(ctx, bench, http.MethodPost, order)
			return err
		},
		Proof: func(ctx context.Context) error { return check(ctx, true) },
	}, check(ctx, false)
}
