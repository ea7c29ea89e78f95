package fault

import (
	"context"

	"vlab/internal/agent"
	"vlab/internal/predict"
	"vlab/schema"
)

func nodeReboot() Kind {
	return Kind{
		Name:  "node_reboot",
		Doc:   "One node sends nothing and runs no process, and boots afresh when the fault ends. It stands for a power cut.",
		Proof: "A connection to the node from outside the cluster succeeded before the fault, and fails now. The node's kubelet is stopped.",
		Undo: "vlab kills the node's container and starts it again. " +
			"If the fault expires before vlab undoes it, the node only resumes and does not reboot.",
		Model: "The same failover as for [`link_down`](#link_down). `double_claim` is 0, because the node boots without the VIP.",
		Args:  []schema.Field{node},
		Resolve: unplugging(predict.PowerCut, func(ctx context.Context, env Env, nodes []string) (*Injection, error) {
			// Killing the container now would close its connections, which a power cut does not, and
			// would leave nobody to start it again if vlab died.
			injection, err := nodeState{cutOff: true, frozen: true}.arm(ctx, env, nodes,
				[]agent.Action{freeze(), unplug(env.Agents.Addresses(nodes[0]))}, []agent.Action{plug(), thaw()})
			injection.PowerCycle = nodes
			return injection, err
		}),
	}
}
