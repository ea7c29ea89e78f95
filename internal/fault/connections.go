package fault

import (
	"context"
	"fmt"

	"vlab/internal/agent"
)

// armFilter returns an injection that adds rules on a replica's node, after which a connection to
// the replica ends in a certain way.
func (r replica) armFilter(ctx context.Context, bench Bench, rules agent.Action, after agent.Outcome) (*Injection, error) {
	if r.Spec.HostNetwork {
		return nil, mistake("the replica %s has its node's address", r.Name)
	}
	check := func(ctx context.Context, want agent.Outcome) error {
		dialled, err := bench.Dial(ctx, r.node, r.Status.PodIP, bench.TargetPort(), patience)
		if err == nil && dialled.Outcome != want {
			err = fmt.Errorf("a connection to the replica %s ends as %q", r.Name, dialled.Outcome)
		}
		return err
	}
	return &Injection{
		Kept:  onEach([]string{r.node}, []agent.Action{rules}, []agent.Action{unfilter()}),
		Proof: func(ctx context.Context) error { return check(ctx, after) },
	}, check(ctx, agent.OK)
}

// to matches the packets for a replica.
func (r replica) to() string { return "ip daddr " + r.Status.PodIP }
