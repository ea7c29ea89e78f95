package fault

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/agent"
	"vlab/internal/predict"
	"vlab/internal/wait"
	"vlab/schema"
)

var signal = schema.Enum("signal", "The signal.", "KILL", "TERM", "INT", "SIGKILL", "SIGTERM", "SIGINT").Default("KILL")

func processKill() Kind {
	return Kind{
		Name:  "process_kill",
		Doc:   "A process gets a signal that ends it, once. The kubelet or systemd starts it again.",
		Proof: "The process ran, and has ended.",
		Undo:  "None is needed.",
		Model: "For the holder's kube-vip, a restart.",
		Args:  []schema.Field{process, processNode, signal},
		Aim: func(args *schema.Values, in Scene) (Fault, hcl.Diagnostics) {
			name, on, diags := aimProcess(args, in)
			with := agent.Signal(strings.TrimPrefix(signal.Get(args), "SIG"))
			return Fault{
				Target: fmt.Sprintf("%s on %q", name, on), Takes: []string{on},
				Model: func(s predict.Situation) predict.Model { return predict.Kill(s, roleOf(name), with != agent.Kill) },
				Arm: func(ctx context.Context, bench Bench) (*Injection, error) {
					return armKill(ctx, bench, victimOf(name, bench), on, with)
				},
			}, diags
		},
	}
}

func armKill(ctx context.Context, bench Bench, v victim, node string, with agent.Signal) (*Injection, error) {
	pids, err := v.running(ctx, bench, node)
	ended := func(ctx context.Context) error {
		found, err := v.on(ctx, bench, node)
		if err != nil {
			return wait.Hopeless(err)
		}
		if slices.ContainsFunc(found, func(p agent.Process) bool { return slices.Contains(pids, p.PID) }) {
			return fmt.Errorf("%s still runs on %q", v.name, node)
		}
		return nil
	}
	return &Injection{
		Kept: map[string]Kept{node: {Inject: []agent.Action{{Signal: with, PIDs: pids}}}},
		// An API server that is asked to stop takes its time.
		Proof: within(predict.LongestStop, ended),
	}, err
}
