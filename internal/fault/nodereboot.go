package fault

import (
	"context"
	"strconv"

	"github.com/hashicorp/hcl/v2"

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
		Resolve: func(args *schema.Values, in Scene) (Fault, hcl.Diagnostics) {
			name, diags := in.node(args)
			return Fault{
				Target: strconv.Quote(name), Nodes: []string{name}, Isolates: true, Model: predict.PowerCut,
				Arm: func(ctx context.Context, env Env) (*Injection, error) {
					// Killing the container now would close its connections, which a power cut does not, and
					// would leave nobody to start it again if vlab died.
					injection, err := nodeState{cutOff: true, frozen: true}.arm(ctx, env, []string{name},
						[]agent.Action{freeze(), unplug()}, []agent.Action{plug(), thaw()})
					injection.Locks, injection.PowerCycle = linkLock(name), []string{name}
					return injection, err
				},
			}, diags
		},
	}
}
