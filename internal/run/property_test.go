package run_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"vlab/internal/experiment"
	"vlab/internal/journal"
	"vlab/internal/record"
)

var (
	scenarios = flag.Uint64("scenarios", 1000, "how many random scenarios TestRandomScenarios plays")
	firstSeed = flag.Uint64("seed", 0, "the seed of the first of them")
)

// ending is how vlab's part in a run ends.
type ending string

const (
	finished ending = "finished"
	// After Ctrl-C, vlab stops the agents and replays the journal. After SIGKILL they stop by themselves, and the next vlab replays it.
	interrupted ending = "interrupted"
	killed      ending = "killed"
	// killedWithAgents leaves all to the journal, and frozen all to each fault's expiry.
	killedWithAgents ending = "killed with its agents"
	frozen           ending = "frozen"
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomBlocks(random *rand.Rand) (blocks []block) {
	for i := range 1 + random.IntN(5) {
		node := pick(random, "", `"node":"a"`, `"node":"b"`, `"node":"c"`)
		nodes := pick(random, `"node":"a"`, `"nodes":["a","b"]`, `"nodes":["b","c","control-plane"]`)
		b := pick(random,
			block{kind: "link_down", args: node}, block{kind: "node_reboot", args: node}, block{kind: "api_partition", args: node},
			block{kind: "latency", args: node}, block{kind: "packet_loss", args: node}, block{kind: "api_stall"},
			block{kind: "zone_loss", args: pick(random, "", `"zone":"west"`, `"zone":"api"`)},
			block{kind: "process_freeze", args: fmt.Sprintf(`"process":%q,%s`, pick(random, "containerd", "kube-proxy"), nodes)},
			block{kind: "script", args: fmt.Sprintf(`"inject":"make %d","undo":"remove %[1]d",%s`, i, nodes), stays: random.IntN(2) == 0},
			block{kind: "node_killer", args: `"interval":"1s"`, hold: s},
		)
		// Twins that start together get past each other's look at the node.
		if i > 1 && random.IntN(3) == 0 && blocks[i-1].kind != "script" {
			blocks = append(blocks, blocks[i-1])
			continue
		}
		if random.IntN(3) > 0 {
			b.hold = pick(random, s, 2*s, 4*s)
		}
		if b.hold > 0 && !b.stays && random.IntN(4) == 0 {
			b.repeat, b.every = 2+random.IntN(2), b.hold+s
		}
		if i > 0 {
			b.cue = pick(random, experiment.TimeZero, experiment.TimeZero, experiment.TimeZero, experiment.TimeZero, experiment.Takeover, experiment.Recovered)
			b.after = pick(random, 0, 0, s/2, s, 2*s)
		}
		blocks = append(blocks, b)
	}
	return blocks
}

// TestRandomScenarios ends vlab at a random moment of each. Every injection must be undone exactly once, and the world
// checks that no undo lifts another fault. -seed=N -scenarios=1 repeats one.
func TestRandomScenarios(t *testing.T) {
	overlapping := map[ending]int{}
	for seed := *firstSeed; seed < *firstSeed+*scenarios && !t.Failed(); seed++ {
		random := rand.New(rand.NewPCG(seed, 0))
		blocks, end := randomBlocks(random), pick(random, finished, interrupted, killed, killedWithAgents, frozen)
		// The first fault comes after 1.4 s. Many of the moments fall into an injection or an undo.
		at := 1400*time.Millisecond + time.Duration(random.Int64N(int64(pick(random, s/4, 2*s, 6*s))))
		synctest.Test(t, func(t *testing.T) {
			w := newWorld(t, lab(t, blocks...), seed)
			if w.endRun(end, at) > 1 {
				overlapping[end]++
			}
			w.checkUndos(end)
			if t.Failed() {
				t.Logf("seed %d: %s at %s: %+v", seed, end, at, blocks)
			}
		})
	}
	t.Logf("ended with several faults in place: %v", overlapping)
	for _, end := range []ending{finished, interrupted, killed, killedWithAgents, frozen} {
		if overlapping[end] < int(*scenarios)/50 {
			t.Errorf("only %d runs were %s with several faults in place", overlapping[end], end)
		}
	}
}

// endRun starts a run, ends it, and lets all happen that then does. It returns how many faults were in place together.
func (w *world) endRun(end ending, at time.Duration) (together int) {
	ctx, cancel := context.WithCancel(w.t.Context())
	defer cancel()
	if end != finished {
		timer := time.AfterFunc(at, func() {
			w.locked(func() {
				together, w.deaf = len(w.journal), end != interrupted
				if end == killedWithAgents {
					w.killAgents()
				}
			})
			cancel()
		})
		defer timer.Stop()
	}
	summary, err := w.run(ctx)
	switch {
	case ctx.Err() != nil:
	case err != nil:
		w.t.Errorf("the run failed: %v", err)
	default:
		w.checkRecord(summary)
		return overlap(summary.Injections)
	}
	if end == frozen {
		time.Sleep(24 * time.Hour)
	}
	if end == interrupted || end == killed {
		w.locked(func() {
			for _, u := range w.uses {
				u.due = time.Now()
			}
			for _, n := range w.nodes {
				go func() { _ = n.daemon.Close() }() // what fails shows on the node
			}
		})
	}
	time.Sleep(time.Second)
	w.locked(func() {
		if left := w.leftovers(); left != "" && end != killedWithAgents {
			w.t.Errorf("the agents have left %s", left)
		}
		w.killAgents()
		if err := journal.Replay(w.t.Context(), w.journal, &tidy{world: w}); err != nil {
			w.t.Error(err)
		}
	})
	return together
}

func (w *world) killAgents() {
	for _, n := range w.nodes {
		n.daemon.dead = true
	}
	for _, u := range w.uses {
		u.cutShort = len(u.undone) > 0
	}
}

func overlap(injections []record.Injection) (most int) {
	for _, in := range injections {
		together := 0
		for _, other := range injections {
			if other.Inject <= in.Inject && in.Inject < other.Undo {
				together++
			}
		}
		most = max(most, together)
	}
	return most
}

func (w *world) checkUndos(end ending) {
	time.Sleep(time.Second) // a look that the run no longer waits for
	if left := w.leftovers(); left != "" {
		w.t.Errorf("the nodes still have %s", left)
	}
	for at, u := range w.uses {
		for name, times := range u.undone {
			// Nothing can tell how far an agent got that was killed in the middle of an undo.
			if (times > 1 || u.rebooted) && (end != killedWithAgents || !u.cutShort) {
				w.t.Errorf("%q of %s on %s was undone %d times, and by a reboot: %v", name, at.id, at.node, times, u.rebooted)
			}
		}
	}
}

// checkRecord holds a run that came to its end to its scenario.
func (w *world) checkRecord(summary *record.Run) {
	if w.journal != nil || strings.Contains(summary.Void, "expired") {
		w.t.Errorf("the journal has %v, and the run is void for %q", w.journal, summary.Void)
	}
	if summary.Void != "" {
		return
	}
	times, marks := make([]int, len(w.e.Scenario)), summary.Marks
	for _, in := range summary.Injections {
		step := w.e.Scenario[in.Step]
		times[in.Step]++
		switch held := in.Undo.Sub(in.InPlace); {
		case in.Inject < marks.Inject || in.Undone > marks.Undone || marks.End < marks.Undone:
			w.t.Errorf("%+v lies outside %+v", in, marks)
		case in.Step > 0 && in.Inject.Sub(marks.InPlace) < step.After:
			w.t.Errorf("%+v came early", in)
		case step.Hold > 0 && held < step.Hold:
			w.t.Errorf("%+v lasted %s", in, held)
		case step.Hold == 0 && in.Undo < summary.Injections[len(summary.Injections)-1].InPlace:
			w.t.Errorf("%+v ended before the last fault came", in)
		}
	}
	for i, step := range w.e.Scenario {
		if times[i] != step.Repeat {
			w.t.Errorf("step %d came %d times, not %d", i, times[i], step.Repeat)
		}
	}
}
