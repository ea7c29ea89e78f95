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
	delay = schema.Duration("delay", "How long each packet is delayed.").Default(100 * time.Millisecond).Check(func(d time.Duration) error {
		if d < 5*time.Millisecond || d > 10*time.Second {
			return errors.New("it must be from 5ms to 10s")
		}
		return nil
	})
	delayJitter = schema.Duration("jitter", "How much a packet's delay may differ from `delay`, in either direction. Packets keep their order.")
)

func latency() Kind {
	return Kind{
		Name: "latency",
		Doc: "The packets for one replica, or all packets that one node sends, are delayed. It stands for a congested or distant link. " +
			"The fault needs Linux 5.16 or later, and does not need netem. The default `hold` is 10s.",
		Proof: "A connection took less than `delay` − `jitter` before the fault, and takes at least that long now.",
		Undo:  "vlab stops delaying, and sends the packets that were waiting. The same happens if vlab's agent on the node ends.",
		Model: "For a replica, no request fails, and `latency_p99` is about twice `delay`. In UDP it is about `delay`. " +
			"A delayed node has no prediction.",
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
	lock, delays := fmt.Sprintf("the delay of %q", l.node), []agent.Action{{Delay: &d}}
	if l.replica != nil {
		lock, delays = "the delay of "+l.replica.Name, nil
		for _, ip := range l.replica.ips() {
			delays = append(delays, agent.Action{Delay: &agent.Delay{To: ip.String(), By: d.By, Jitter: d.Jitter}})
		}
	}
	least := d.By - d.Jitter
	from, to := l.ends(env)
	// A busy host can slow one connection down, so the check before has several tries.
	quick := within(time.Second, func(ctx context.Context) error {
		tried, err := env.dial(ctx, from, to, least)
		if slow := tried.first(attempt.failed); err == nil && slow != nil {
			err = fmt.Errorf("no connection%s is made in %s", slow.in, phrase.Duration(least))
		}
		return err
	})
	return &Injection{
		Locks: []string{lock}, Actions: onEach([]string{l.node}, delays, []agent.Action{{EndDelays: true}}),
		Proof: func(ctx context.Context) error {
			// An address that has to be resolved first is delayed twice.
			tried, err := env.dial(ctx, from, to, 2*(d.By+d.Jitter)+time.Second)
			if other := tried.first(func(a attempt) bool { return a.failed() || a.Took() < least }); err == nil && other != nil {
				err = fmt.Errorf("a connection%s ends as %q after %s", other.in, other.Outcome, other.Took().Round(time.Millisecond))
			}
			return err
		},
	}, quick(ctx)
}
