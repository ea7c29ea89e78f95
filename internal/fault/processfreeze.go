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
		Name: "process_freeze",
		Doc: "A process or a container is stopped with SIGSTOP, on one node or several. Its sockets stay open. " +
			"A frozen load balancer leaves the VIP on the node's interface. It stands for a deadlock or a very long pause.",
		Proof: "The process ran before the fault, and is stopped now.",
		Undo:  "vlab resumes the process.",
		Model: "If the holder's load balancer is frozen, it cannot renew its Lease, and another node takes over. " +
			"Freezing most or all of the etcd members or API servers is predicted as [`api_stall`](#api_stall) is. " +
			"If a kubelet is frozen, Kubernetes gives up on its node, and the node's replicas keep serving.",
		Args:     processArgs(programs),
		Complete: completeProcess,
		Resolve: func(args *schema.Values, in Scene) (Fault, hcl.Diagnostics) {
			return resolveProcess(args, in, predict.Freeze, armFreeze)
		},
	}
}

func armFreeze(ctx context.Context, env Env, process Process, nodes ...string) (*Injection, error) {
	actions, err := process.actions(ctx, env, nodes, func(pids []int) NodeActions {
		return NodeActions{Inject: []agent.Action{freeze(pids...)}, Undo: []agent.Action{thaw(pids...)}}
	})
	if err != nil {
		return nil, err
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
