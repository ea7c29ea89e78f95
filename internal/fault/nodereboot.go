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
		Doc:   "A power cut: the node sends no frame and runs no process, and it boots afresh at the undo.",
		Proof: "The node accepted a connection from outside, and does not now. Its kubelet is stopped.",
		Undo:  "The node's container is killed and started. If the fault expires, the node only resumes.",
		Model: "A silent holder.",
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
