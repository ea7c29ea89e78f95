package run_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"

	"vlab/internal/agent"
	"vlab/internal/experiment"
	"vlab/internal/fault"
	"vlab/internal/run"
	"vlab/internal/wait"
)

// slow is a lab that comes to rest, drops a lost replica and heals, each at its time.
type slow struct {
	sound
	began time.Time
}

const lostAddress = "192.0.2.77"

func (l slow) Healthy() error {
	if time.Since(l.began) < 10*s {
		return errors.New(`"b" is not ready`)
	}
	return nil
}

func (l slow) Endpoints() (nodes, addresses []string) {
	if time.Since(l.began) < 30*s {
		return []string{"c"}, []string{lostAddress}
	}
	return nil, nil
}

func (l slow) Enough() error {
	if time.Since(l.began) < 50*s {
		return errors.New("1 of 2 replicas is ready")
	}
	return nil
}

// Call has the processors busy until the lab has been at rest for a while.
func (l slow) Call(ctx context.Context, node string, call agent.Call) (agent.Reply, error) {
	reply, err := l.world.Call(ctx, node, call)
	if reply.Survey != nil {
		const busyFor = 15 * s
		survey, elapsed := *reply.Survey, time.Since(l.began)
		survey.Busy, survey.Idle = uint64(min(elapsed, busyFor).Milliseconds()), uint64(max(elapsed-busyFor, 0).Milliseconds())
		reply.Survey = &survey
	}
	return reply, err
}

// waitsOf returns what a run in a slow lab says that it waits for.
func waitsOf(t *testing.T, e experiment.Experiment) (said []string) {
	w := newWorld(t, e, 0)
	w.amend = func(in *fault.Injection) {
		in.Replicas = []*corev1.Pod{{Spec: corev1.PodSpec{NodeName: "c"}, Status: corev1.PodStatus{PodIPs: []corev1.PodIP{{IP: lostAddress}}}}}
	}
	go w.serve(t.Context())
	ctx, stop := wait.Report(t.Context(), func(text string) { said = append(said, text) })
	defer stop()
	l := slow{sound{w}, time.Now()}
	runner := run.NewRunner(e, run.Parts{Cluster: l, Workload: l, Watches: l, Balancer: driver{w}, Agents: l, Faults: w, Journal: w, Monitor: w.monitor})
	if err := runner.Run(ctx, new(runner.Outline()), w, func(string) {}); err != nil {
		t.Fatal(err)
	}
	return said
}

func saysInOrder(t *testing.T, said []string, want ...string) {
	t.Helper()
	if got := slices.DeleteFunc(slices.Clone(said), func(text string) bool { return !slices.Contains(want, text) }); !slices.Equal(got, want) {
		t.Errorf("the run said %q, want among that %q", said, want)
	}
}

func TestARunSaysWhatItWaitsFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := lab(t, block{kind: "none"})
		expected := &e.Scenario[0].Expected
		expected.Removes, expected.Longest, expected.LongestHeal = true, time.Minute, time.Minute
		// The replica is named also while it is too early to call the clients recovered.
		expected.Shortest = 12 * s
		saysInOrder(t, waitsOf(t, e),
			`waiting for rest: "b" is not ready`, "waiting for a quiet host: its processors are 100% busy",
			"waiting for the replica on c to leave the endpoints", "waiting for the lab to heal: 1 of 2 replicas is ready")
	})
}

func TestAScenarioSaysWhatItWaitsFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := lab(t, block{kind: "link_down", hold: 10 * s}, block{kind: "link_down", args: `"node":"c"`, hold: s, after: 20 * s})
		hold, pause := `waiting for the end of the 10s hold of link_down of "a"`, `waiting for the end of the 20s before link_down of "c"`
		said := waitsOf(t, e)
		// The two begin together, so either may be told of first.
		if !slices.Contains(said, pause) {
			t.Errorf("the run said %q", said)
		}
		saysInOrder(t, waitsOf(t, lab(t, block{kind: "link_down", hold: 10 * s})), hold)
	})
}
