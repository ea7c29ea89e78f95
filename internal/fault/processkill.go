package fault

import (
	"context"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/agent"
	"vlab/internal/predict"
	"vlab/schema"
)

var signal = schema.Enum("signal", "The signal to send.", "KILL", "TERM", "INT", "SIGKILL", "SIGTERM", "SIGINT").Default("KILL")

func processKill(programs []string) Kind {
	return Kind{
		Name: "process_kill",
		Doc: "A process or a container is ended by a signal, once, on one node or several. The kubelet or systemd starts it again. " +
			"It stands for a crash or an out-of-memory kill.",
		Proof: "The process ran before the fault, and has ended.",
		Model: "After SIGKILL, kube-vip restarts in time to keep its Lease if `lease_duration` − `retry_period` is 3 s or more. " +
			"The VIP then stays, and no request to a Service fails. Processes other than the load balancer's have no prediction.",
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
		actions, err := process.actions(ctx, env, nodes, func(pids []int) NodeActions {
			return NodeActions{Inject: []agent.Action{{Signal: with, PIDs: pids}}}
		})
		if err != nil {
			return nil, err
		}
		// An API server that is asked to stop takes its time.
		return &Injection{Actions: actions, Proof: within(predict.LongestStop, func(ctx context.Context) error {
			return onAll(nodes, func(node string) error { return process.Ended(ctx, env, node, actions[node].Inject[0].PIDs) })
		})}, nil
	}
}
