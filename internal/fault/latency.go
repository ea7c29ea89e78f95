package fault

import (
	"context"
	"errors"
	"fmt"
	"strconv"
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
		Name:  "latency",
		Doc:   "The packets to one replica, or all that a node sends, are delayed. It needs Linux 5.16 and no netem. The default `hold` is 10s.",
		Proof: "A connection was quicker than the least delay, and is not now.",
		Undo:  "The held packets are sent on. The end of the node's probe does that too.",
		Model: "Delayed packets.",
		Args:  []schema.Field{schema.String(node.Name(), "A node. The default is the holder, or without a VIP one replica and no node."), delay, delayJitter},
		Aim:   aimLatency,
	}
}

func aimLatency(args *schema.Values, in Scene) (f Fault, diags hcl.Diagnostics) {
	d := agent.Delay{By: delay.Get(args), Jitter: delayJitter.Get(args)}
	if d.By-d.Jitter < 2*time.Millisecond {
		return f, hcl.Diagnostics{args.Errorf(delayJitter, "Too much jitter", "It must be at least 2ms less than delay, which is %s.", phrase.Duration(d.By))}
	}
	if in.VIP == nil && !node.IsSet(args) {
		f, diags = onReplica(func(s predict.Situation) predict.Model { return predict.Delayed(s, d.By, d.Jitter) },
			func(ctx context.Context, bench Bench, r replica) (*Injection, error) {
				d.To = r.Status.PodIP
				return armDelay(ctx, r.node, d, func(ctx context.Context, limit time.Duration) (Dialled, error) {
					return bench.Dial(ctx, r.node, r.Status.PodIP, bench.TargetPort(), limit)
				})
			})(args, in)
		f.Target = "a replica"
	} else {
		var name string
		name, diags = in.node(args)
		f = Fault{Target: strconv.Quote(name), Takes: []string{name}, Model: predict.SlowNode}
		f.Arm = func(ctx context.Context, bench Bench) (*Injection, error) {
			return armDelay(ctx, name, d, func(ctx context.Context, limit time.Duration) (Dialled, error) {
				return bench.Dial(ctx, Outside, bench.Address(name), kubeletPort, limit)
			})
		}
	}
	f.Target, f.Hold = f.Target+" by "+phrase.Duration(d.By), 10*time.Second
	return f, diags
}

func armDelay(ctx context.Context, node string, d agent.Delay, dial func(context.Context, time.Duration) (Dialled, error)) (*Injection, error) {
	least := d.By - d.Jitter
	// A busy host can slow one connection down, so the check before has several tries.
	quick := within(time.Second, func(ctx context.Context) error {
		dialled, err := dial(ctx, least)
		if err == nil && dialled.Outcome != agent.OK {
			err = fmt.Errorf("no connection is made in %s", phrase.Duration(least))
		}
		return err
	})
	return &Injection{
		Kept: onEach([]string{node}, []agent.Action{{Delay: &d}}, []agent.Action{{EndDelays: true}}),
		Proof: func(ctx context.Context) error {
			// An address that has to be resolved first is delayed twice.
			dialled, err := dial(ctx, 2*(d.By+d.Jitter)+time.Second)
			if err == nil && (dialled.Outcome != agent.OK || dialled.Took < least) {
				err = fmt.Errorf("a connection ends as %q after %s", dialled.Outcome, dialled.Took.Round(time.Millisecond))
			}
			return err
		},
	}, quick(ctx)
}
