package fault

import (
	"context"
	"time"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/predict"
	"vlab/schema"
)

func dnsBlackhole() Kind {
	return Kind{
		Name: "dns_blackhole",
		Doc: "Every node drops the packets that come from port 53, so cluster DNS seems silent. It stands for an outage of CoreDNS. " +
			"The default `hold` is 10s.",
		Proof: "Each node could connect to cluster DNS before the fault, and cannot now.",
		Undo:  "vlab removes its firewall rules.",
		Model: "Clients that look the Service's name up for each request fail for the whole `hold`, and up to 0.5 s longer.",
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
	check := func(ctx context.Context, cut bool) error {
		return onAll(conn.Cluster.Nodes(), func(node string) error { return env.reaches(ctx, node, "cluster DNS", withPort(port, dns), cut) })
	}
	// If a node dropped its own question, the sender would get an error at once.
	return &Injection{
		Actions: env.filtering(conn.Cluster.Nodes(), arriving("meta l4proto { tcp, udp } th sport 53 drop")),
		Proof:   func(ctx context.Context) error { return check(ctx, true) },
	}, check(ctx, false)
}
