package fault

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/agent"
	"vlab/internal/phrase"
	"vlab/internal/predict"
	"vlab/schema"
)

var (
	interval       = schema.Duration("interval", "The pause from one round's reboot to the next round.").Default(30 * time.Second).Check(fromASecondToAnHour)
	intervalJitter = schema.String("jitter", "The longest random time that is added to each pause. Give a duration, or a number of intervals such as 0.5.").
			Check(func(s string) error { _, err := jitterOf(s, time.Second); return err })
	ratio = schema.Number("ratio", "The share of the workers that each round hits. The count is rounded down, and is at least one.").Default(0.5).Check(func(x float64) error {
		if x <= 0 || x > 1 {
			return errors.New("it must be above 0, and at most 1")
		}
		return nil
	})
	downtime = schema.Duration("downtime", "How long a node is without its kubelet and runtime before it reboots.").Default(10 * time.Second).Check(fromASecondToAnHour)
)

func fromASecondToAnHour(d time.Duration) error {
	if d < time.Second || d > time.Hour {
		return errors.New("it must be from 1s to 1h")
	}
	return nil
}

func jitterOf(text string, interval time.Duration) (time.Duration, error) {
	if d, err := time.ParseDuration(text); err == nil && d >= 0 && d <= time.Hour {
		return d, nil
	}
	if factor, err := strconv.ParseFloat(text, 64); err == nil && factor >= 0 && factor <= 100 {
		return time.Duration(factor * float64(interval)), nil
	}
	return 0, errors.New(`it must be a duration up to "1h", or a number from 0 to 100`)
}

func nodeKiller() Kind {
	return Kind{
		Name: "node_killer",
		Doc: "In each round, the kubelet and the container runtime are stopped on a random share of the workers, and those workers then reboot. " +
			"It stands for nodes that keep failing at random. The reboots count as part of the fault. `repeat` sets the number of rounds. " +
			"With `hold` instead, there are as many rounds as start within that time. With neither, there are two rounds.",
		Proof: "On each node of a round, both processes ran before and do not run now. " +
			"The run is void if no round hits a replica or the holder.",
		Undo: "vlab kills each node's container and starts it again. " +
			"If the fault expires before vlab undoes it, only the kubelet and the runtime are started.",
		Args: []schema.Field{interval, intervalJitter, ratio, downtime},
		Resolve: func(args *schema.Values, in Scene) (Fault, hcl.Diagnostics) {
			workers := in.Cluster.Workers()
			if len(workers) == 0 {
				return Fault{}, hcl.Diagnostics{args.Errorf(nil, "No worker to kill", "Give %s a worker.", in.Cluster.Addr)}
			}
			n := max(int(ratio.Get(args)*float64(len(workers))), 1)
			jitter, _ := jitterOf(intervalJitter.Get(args), interval.Get(args)) // zero if it is not set
			return Fault{
				Target: fmt.Sprintf("%d of %s", n, phrase.Count(len(workers), "worker")), Nodes: workers, Isolates: true, Model: predict.Killer,
				DefaultHold: downtime.Get(args), Rounds: &Rounds{Pause: interval.Get(args), Jitter: jitter},
				Arm: func(ctx context.Context, env Env) (*Injection, error) {
					nodes := slices.Clone(workers)
					env.Random.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
					return armKiller(ctx, env, nodes[:n])
				},
			}, nil
		},
	}
}

func armKiller(ctx context.Context, env Env, nodes []string) (*Injection, error) {
	services := Process{is: func(p agent.Process) bool { return p.Name == kubelet || p.Name == containerd }}
	check := func(ctx context.Context, want int) error {
		return onAll(nodes, func(node string) error {
			found, err := services.on(ctx, env, node)
			if err == nil && len(found) != want {
				err = fmt.Errorf("of the kubelet and the runtime, %d run on %q", len(found), node)
			}
			return err
		})
	}
	systemctl := func(verb string) []agent.Action {
		return []agent.Action{{Command: []string{"systemctl", verb, kubelet, containerd}}}
	}
	return &Injection{
		Actions: onEach(nodes, systemctl("stop"), systemctl("start")), Nodes: nodes, PowerCycle: nodes,
		Proof: func(ctx context.Context) error { return check(ctx, 0) },
	}, check(ctx, 2)
}
