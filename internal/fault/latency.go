package fault

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/agent"
	"vlab/internal/phrase"
	"vlab/internal/predict"
	"vlab/schema"
)

var (
	delay = schema.Duration("delay", "How late each packet is.").Default(100 * time.Millisecond).Check(func(d time.Duration) error {
		if d < 5*time.Millisecond || d > 10*time.Second {
			return errors.New("it must be from 5ms to 10s")
		}
		return nil
	})
	delayJitter = schema.Duration("jitter", "How far a packet's delay may be from that, either way. Packets keep their order.")
)

func latency() Kind {
	return Kind{
		Name:    "latency",
		Doc:     "The packets to one replica, or all that a node sends, are delayed. It needs Linux 5.16 and no netem. The default `hold` is 10s.",
		Proof:   "A connection was quicker than the least delay, and is not now.",
		Undo:    "The held packets are sent on. The end of the node's agent does that too.",
		Model:   "Delayed packets.",
		Args:    []schema.Field{nodeOrReplica, delay, delayJitter},
		Resolve: resolveLatency,
	}
}

func resolveLatency(args *schema.Values, in Scene) (f Fault, diags hcl.Diagnostics) {
	d := agent.Delay{By: delay.Get(args), Jitter: delayJitter.Get(args)}
	if d.By-d.Jitter < 2*time.Millisecond {
		return f, hcl.Diagnostics{args.Errorf(delayJitter, "Too much jitter", "It must be at least 2ms less than delay, which is %s.", phrase.Duration(d.By))}
	}
	delayed := func(s predict.Situation) predict.Model { return predict.Delayed(s, d.By, d.Jitter) }
	f, diags = resolveLink(args, in, predict.SlowNode, delayed, func(ctx context.Context, env Env, l link) (*Injection, error) {
		return armDelay(ctx, env, l, d)
	})
	f.Target += " by " + phrase.Duration(d.By)
	return f, diags
}

func armDelay(ctx context.Context, env Env, l link, d agent.Delay) (*Injection, error) {
	lock := fmt.Sprintf("the delay of %q", l.node)
	if l.replica != nil {
		d.To, lock = l.replica.Status.PodIP, "the delay of "+l.replica.Name
	}
	least := d.By - d.Jitter
	// A busy host can slow one connection down, so the check before has several tries.
	quick := within(time.Second, func(ctx context.Context) error {
		reply, err := l.dial(ctx, env, least)
		if err == nil && reply.Outcome != agent.OK {
			err = fmt.Errorf("no connection is made in %s", phrase.Duration(least))
		}
		return err
	})
	return &Injection{
		Locks: []string{lock}, Actions: onEach([]string{l.node}, []agent.Action{{Delay: &d}}, []agent.Action{{EndDelays: true}}),
		Proof: func(ctx context.Context) error {
			// An address that has to be resolved first is delayed twice.
			reply, err := l.dial(ctx, env, 2*(d.By+d.Jitter)+time.Second)
			if err == nil && (reply.Outcome != agent.OK || reply.Took() < least) {
				err = fmt.Errorf("a connection ends as %q after %s", reply.Outcome, reply.Took().Round(time.Millisecond))
			}
			return err
		},
	}, quick(ctx)
}
