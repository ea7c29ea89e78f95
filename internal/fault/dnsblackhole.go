package fault

import (
	"context"
	"fmt"
	"net/netip"
	"time"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/predict"
	"vlab/schema"
)

func dnsBlackhole() Kind {
	return Kind{
		Name:  "dns_blackhole",
		Doc:   "Cluster DNS stops answering: every node drops what comes from port 53. The default `hold` is 10s.",
		Proof: "Each node got a connection to cluster DNS, and does not now.",
		Undo:  "The rules are removed.",
		Model: "No name is resolved.",
		Resolve: func(args *schema.Values, in Scene) (Fault, hcl.Diagnostics) {
			var diags hcl.Diagnostics
			if in.Workload.Replicas > 0 && !in.ByName {
				diags = append(diags, args.Warnf(nil, "Nothing uses cluster DNS", `No request can fail unless the clients have by = "name".`))
			}
			return Fault{DefaultHold: 10 * time.Second, Model: predict.NoDNS, Arm: armDNS}, diags
		},
	}
}

func armDNS(ctx context.Context, env Env) (*Injection, error) {
	const port = 53
	conn := env.Conn
	dns, err := conn.Client.ClusterDNS(ctx)
	if err != nil {
		return nil, err
	}
	check := func(ctx context.Context, answers bool) error {
		return onAll(conn.Cluster.Nodes(), func(node string) error {
			switch got, err := env.connects(ctx, node, netip.AddrPortFrom(dns, port)); {
			case err != nil || got == answers:
				return err
			case got:
				return fmt.Errorf("the node %q still reaches cluster DNS", node)
			default:
				return fmt.Errorf("the node %q does not reach cluster DNS", node)
			}
		})
	}
	// If a node dropped its own question, the sender would get an error at once.
	return &Injection{
		Actions: env.filtering(conn.Cluster.Nodes(), arriving("meta l4proto { tcp, udp } th sport 53 drop")),
		Proof:   func(ctx context.Context) error { return check(ctx, false) },
	}, check(ctx, true)
}
