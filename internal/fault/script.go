package fault

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/agent"
	"vlab/internal/predict"
	"vlab/schema"
)

var (
	injectScript = schema.String("inject", "Commands for `sh -e` that put the fault in place. Each script has 30 s.").Required().Check(checkScript)
	undoScript   = schema.String("undo", "Commands that end the fault. They must be harmless if it is only partly in place, or not at all.").Required().Check(checkScript)
	proofScript  = schema.String("proof", "Commands that fail before the injection and succeed after it. Without them, the success of `inject` is the only proof.").Check(checkScript)
)

func checkScript(text string) error {
	if strings.TrimSpace(text) == "" || strings.ContainsRune(text, 0) {
		return errors.New(`it must be shell commands, such as "true"`)
	}
	return nil
}

func script() Kind {
	return Kind{
		Name:  "script",
		Doc:   "The user's commands run on a node, as root, in its file system, network and processes.",
		Proof: "`proof` failed before, and succeeds now.",
		Undo:  "`undo` runs.",
		Args:  []schema.Field{node, injectScript, undoScript, proofScript},
		Aim: func(args *schema.Values, in Scene) (Fault, hcl.Diagnostics) {
			name, diags := in.node(args)
			return Fault{
				Target: strconv.Quote(name), Takes: []string{name}, MayCut: true, Model: predict.Unknown,
				Arm: func(ctx context.Context, bench Bench) (*Injection, error) { return armScript(ctx, bench, name, args) },
			}, diags
		},
	}
}

func armScript(ctx context.Context, bench Bench, node string, args *schema.Values) (*Injection, error) {
	injection := &Injection{
		Kept: map[string]Kept{node: {
			Inject: []agent.Action{shell(injectScript.Get(args))}, Undo: []agent.Action{shell(undoScript.Get(args))}, Untried: true,
		}},
	}
	if proof, ok := proofScript.Lookup(args); ok {
		injection.Proof = func(ctx context.Context) error { return bench.Run(ctx, node, shell(proof)) }
		if injection.Proof(ctx) == nil {
			return nil, mistake("its proof succeeds on %q before the fault. It must fail then, and again after the undo", node)
		}
	}
	return injection, nil
}
