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

func processFreeze() Kind {
	return Kind{
		Name:  "process_freeze",
		Doc:   "A process is stopped with SIGSTOP. Its sockets stay open, and kube-vip's address stays on the interface.",
		Proof: "The process ran, and is stopped now.",
		Undo:  "It is resumed.",
		Model: "For the holder's kube-vip, a holder that cannot renew. For the only etcd or API server, a stalled API server. For a kubelet, a lost node.",
		Args:  []schema.Field{process, processNode},
		Aim: func(args *schema.Values, in Scene) (Fault, hcl.Diagnostics) {
			name, on, diags := aimProcess(args, in)
			return Fault{
				Target: fmt.Sprintf("%s on %q", name, on), Takes: []string{on},
				Model: func(s predict.Situation) predict.Model { return predict.Freeze(s, roleOf(name)) },
				Arm: func(ctx context.Context, bench Bench) (*Injection, error) {
					return armFreeze(ctx, bench, victimOf(name, bench), on)
				},
			}, diags
		},
	}
}

func armFreeze(ctx context.Context, bench Bench, v victim, nodes ...string) (*Injection, error) {
	kept := map[string]Kept{}
	for _, node := range nodes {
		pids, err := v.running(ctx, bench, node)
		if err != nil {
			return nil, err
		}
		kept[node] = Kept{Inject: []agent.Action{{Signal: agent.Stop, PIDs: pids}}, Undo: []agent.Action{thaw()}}
	}
	frozen := func(ctx context.Context) error {
		for _, node := range nodes {
			found, err := v.on(ctx, bench, node)
			if err != nil {
				return wait.Hopeless(err)
			}
			if len(found) == 0 || slices.ContainsFunc(found, func(p agent.Process) bool { return !p.Stopped }) {
				return fmt.Errorf("%s is not frozen on %q", v.name, node)
			}
		}
		return nil
	}
	return &Injection{Kept: kept, Proof: soon(frozen)}, nil
}
