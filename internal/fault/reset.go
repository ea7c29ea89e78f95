package fault

import (
	"context"
	"fmt"
	"strings"

	"vlab/internal/agent"
	"vlab/internal/predict"
)

func reset() Kind {
	return Kind{
		Name: "reset",
		Doc: "Every TCP packet for one replica is answered with a reset. " +
			"Open connections break, and new connections and the kubelet's probes are refused. The clients' UDP datagrams are refused too. " +
			"It stands for a server that has stopped listening, or a firewall that rejects its traffic.",
		Proof: "The replica accepted a connection before the fault, and refuses one now.",
		Undo:  "vlab removes its firewall rules.",
		Model: "The replica's share of the requests fails until its readiness probe has failed `failure_threshold` times and the nodes' rules have followed. " +
			"Nothing is predicted if the liveness probe may restart the replica first.",
		Resolve: onReplica(predict.Refusing, func(ctx context.Context, env Env, r replica) (*Injection, error) {
			rules := []string{r.to("meta l4proto tcp reject with tcp reset")}
			for i, port := range env.Workload.Ports {
				if port.UDP {
					rules = append(rules, r.to(fmt.Sprintf("udp dport %d reject", env.Workload.TargetPort(i))))
				}
			}
			rule := strings.Join(rules, "; ")
			return r.armFilter(ctx, env, agent.Refused, chain("forward", 0, rule), chain("output", 0, rule))
		}),
	}
}
