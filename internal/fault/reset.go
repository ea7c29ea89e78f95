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
		Name:  "reset",
		Doc:   "Every TCP packet for one replica is answered with a reset: old connections break, and new ones and the kubelet's probes are refused. So are the clients' datagrams.",
		Proof: "The replica accepted a connection, and refuses one now.",
		Undo:  "The rules are removed.",
		Model: "A failing probe.",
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
