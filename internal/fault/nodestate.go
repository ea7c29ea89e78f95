package fault

import (
	"context"
	"fmt"
	"slices"

	"vlab/internal/agent"
)

// nodeState is how a node looks to others and from within. A frozen node's kernel still accepts
// connections, so each half is a proof of its own.
type nodeState struct {
	cutOff, frozen bool
}

// check returns nil if all the nodes are in this state.
func (want nodeState) check(ctx context.Context, bench Bench, nodes ...string) error {
	return onAll(nodes, func(node string) error {
		reachable, err := connects(ctx, bench, Outside, bench.Address(node), kubeletPort)
		if err != nil {
			return err
		}
		all, err := bench.Processes(ctx, node)
		if err != nil {
			return err
		}
		switch frozen := slices.ContainsFunc(all, func(p agent.Process) bool { return p.Name == kubelet && p.Stopped }); {
		case want.cutOff && reachable:
			return fmt.Errorf("the node %q still accepts connections", node)
		case !want.cutOff && !reachable:
			return fmt.Errorf("the node %q accepts no connection", node)
		case want.frozen && !frozen:
			return fmt.Errorf("the node %q is not frozen", node)
		case !want.frozen && frozen:
			return fmt.Errorf("the node %q is frozen", node)
		}
		return nil
	})
}

// arm returns an injection that puts sound nodes into this state.
func (want nodeState) arm(ctx context.Context, bench Bench, nodes []string, inject, undo []agent.Action) (*Injection, error) {
	return &Injection{
		Kept:  onEach(nodes, inject, undo),
		Proof: func(ctx context.Context) error { return want.check(ctx, bench, nodes...) },
	}, nodeState{}.check(ctx, bench, nodes...)
}
