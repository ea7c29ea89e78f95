package fault

import (
	"context"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/agent"
	"vlab/internal/predict"
	"vlab/schema"
)

var signal = schema.Enum("signal", "The signal.", "KILL", "TERM", "INT", "SIGKILL", "SIGTERM", "SIGINT").Default("KILL")

func processKill(programs []string) Kind {
	return Kind{
		Name:     "process_kill",
		Doc:      "A process or a container gets a signal that ends it, once, on one node or several. The kubelet or systemd starts it again.",
		Proof:    "It ran, and has ended.",
		Model:    "For the holder's load balancer, a restart.",
		Args:     append(processArgs(programs), signal),
		Complete: completeProcess,
		Resolve: func(args *schema.Values, in Scene) (Fault, hcl.Diagnostics) {
			with := agent.Signal(strings.TrimPrefix(signal.Get(args), "SIG"))
			model := func(s predict.Situation, role predict.Role) predict.Model {
				return predict.Kill(s, role, with != agent.Kill)
			}
			return resolveProcess(args, in, model, killer(with))
		},
	}
}

func killer(with agent.Signal) processArmer {
	return func(ctx context.Context, env Env, process Process, nodes ...string) (*Injection, error) {
		actions := map[string]NodeActions{}
		for _, node := range nodes {
			pids, err := process.Running(ctx, env, node)
			if err != nil {
				return nil, err
			}
			actions[node] = NodeActions{Inject: []agent.Action{{Signal: with, PIDs: pids}}}
		}
		// An API server that is asked to stop takes its time.
		return &Injection{Actions: actions, Proof: within(predict.LongestStop, func(ctx context.Context) error {
			return onAll(nodes, func(node string) error { return process.Ended(ctx, env, node, actions[node].Inject[0].PIDs) })
		})}, nil
	}
}
