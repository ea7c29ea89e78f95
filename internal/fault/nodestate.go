package fault

import (
	"context"
	"fmt"
	"slices"

	"vlab/internal/agent"
	"vlab/internal/monitor"
)

// nodeState is how a node looks to others and from within. A frozen node's kernel still accepts
// connections, so each half is a proof of its own.
type nodeState struct {
	cutOff, frozen bool
}

// check returns nil if all the nodes are in this state.
func (want nodeState) check(ctx context.Context, env Env, nodes ...string) error {
	return onAll(nodes, func(node string) error {
		tried, err := env.dial(ctx, monitor.Outside, env.at(node, kubeletPort), patience)
		if err != nil {
			return err
		}
		all, err := env.processes(ctx, node)
		if err != nil {
			return err
		}
		open, shut := tried.first(attempt.connected), tried.first(attempt.failed)
		switch frozen := slices.ContainsFunc(all, func(p agent.Process) bool { return p.Name == kubelet && p.Stopped }); {
		case want.cutOff && open != nil:
			return fmt.Errorf("the node %q still accepts connections%s", node, open.in)
		case !want.cutOff && shut != nil:
			return fmt.Errorf("the node %q accepts no connection%s", node, shut.in)
		case want.frozen && !frozen:
			return fmt.Errorf("the node %q is not frozen", node)
		case !want.frozen && frozen:
			return fmt.Errorf("the node %q is frozen", node)
		}
		return nil
	})
}

// arm returns an injection that puts sound nodes into this state.
func (want nodeState) arm(ctx context.Context, env Env, nodes []string, inject, undo []agent.Action) (*Injection, error) {
	return &Injection{
		Actions: onEach(nodes, inject, undo),
		Proof:   func(ctx context.Context) error { return want.check(ctx, env, nodes...) },
	}, nodeState{}.check(ctx, env, nodes...)
}
