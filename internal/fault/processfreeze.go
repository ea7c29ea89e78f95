package fault

import (
	"context"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/agent"
	"vlab/internal/predict"
	"vlab/internal/wait"
	"vlab/schema"
)

func processFreeze(programs []string) Kind {
	return Kind{
		Name:     "process_freeze",
		Doc:      "A process or a container is stopped with SIGSTOP, on one node or several. Its sockets stay open, and a load balancer's address stays on the interface.",
		Proof:    "It ran, and is stopped now.",
		Undo:     "It is resumed.",
		Model:    "For the holder's load balancer, a holder that cannot renew. For most or all of etcd or the API servers, a stalled API server. For a kubelet, a lost node.",
		Args:     processArgs(programs),
		Complete: completeProcess,
		Resolve: func(args *schema.Values, in Scene) (Fault, hcl.Diagnostics) {
			return resolveProcess(args, in, predict.Freeze, armFreeze)
		},
	}
}

func armFreeze(ctx context.Context, env Env, process Process, nodes ...string) (*Injection, error) {
	actions := map[string]NodeActions{}
	for _, node := range nodes {
		pids, err := process.Running(ctx, env, node)
		if err != nil {
			return nil, err
		}
		actions[node] = NodeActions{Inject: []agent.Action{freeze(pids...)}, Undo: []agent.Action{thaw(pids...)}}
	}
	return &Injection{Actions: actions, Proof: Soon(func(ctx context.Context) error {
		return onAll(nodes, func(node string) error {
			found, err := process.on(ctx, env, node)
			if err != nil {
				return wait.Hopeless(err)
			}
			if len(found) == 0 || slices.ContainsFunc(found, func(p agent.Process) bool { return !p.Stopped }) {
				return fmt.Errorf("%s is not frozen on %q", process.name, node)
			}
			return nil
		})
	})}, nil
}
