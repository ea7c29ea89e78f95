package metallb

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"vlab/internal/predict"
)

// failure is the end of a probe that got no answer.
type failure struct {
	at             time.Duration
	prober, target int
}

// failures plays one member's probes as memberlist does, from some time before the silent ones fall so at zero.
func failures(m Memberlist, n, prober int, silent func(int) bool, phase time.Duration, random *rand.Rand) (all []failure) {
	interval, doubt := m.ProbeInterval.Duration, 0
	now := phase - time.Duration(1+random.IntN(n-1))*interval
	for range 4 {
		for _, target := range random.Perm(n) {
			if target == prober {
				continue
			}
			if now < 0 || !silent(target) {
				now, doubt = now+interval, max(doubt-1, 0)
				continue
			}
			now += time.Duration(doubt+1) * interval
			all = append(all, failure{now, prober, target})
			// A helper's refusal is due at the very deadline, so it may or may not count.
			helpers := slices.DeleteFunc(random.Perm(n), func(i int) bool { return i == prober || i == target })
			for _, helper := range helpers[:min(len(helpers), m.IndirectChecks)] {
				if silent(helper) || random.IntN(2) == 0 {
					doubt = min(doubt+1, m.AwarenessMaxMultiplier-1)
				}
			}
		}
	}
	return all
}

// death returns when the suspicion of a target runs out, by the formulas of memberlist's source.
func death(m Memberlist, n, target int, all []failure) (dead time.Duration) {
	k := m.SuspicionMult - 2
	if n-2 < k {
		k = 0
	}
	least := float64(m.SuspicionMult) * max(1, math.Log10(float64(n))) * float64(m.ProbeInterval.Duration)
	most := least * float64(m.SuspicionMaxTimeoutMult)
	slices.SortFunc(all, func(a, b failure) int { return int(a.at - b.at) })
	var began time.Duration
	accusers := map[int]bool{}
	for _, f := range all {
		if f.target != target || accusers[f.prober] || len(accusers) > 0 && f.at > dead {
			continue
		}
		if len(accusers) == 0 {
			began = f.at
		}
		timeout := least
		if k > 0 {
			timeout = max(least, most-math.Log(float64(len(accusers)+1))/math.Log(float64(k+1))*(most-least))
		}
		accusers[f.prober], dead = true, max(f.at, began+time.Duration(timeout))
	}
	return dead
}

func TestDetectionHoldsInASimulation(t *testing.T) {
	const runs = 4000
	for name, m := range map[string]Memberlist{"LAN": LAN(), "WAN": WAN()} {
		for _, size := range [][2]int{{2, 1}, {3, 1}, {4, 1}, {6, 1}, {12, 1}, {3, 2}, {4, 2}, {4, 3}, {7, 3}} {
			for _, inStep := range []bool{false, true} {
				n, lost := size[0], size[1]
				t.Run(fmt.Sprintf("%s, %d of %d, in step %t", name, lost, n, inStep), func(t *testing.T) {
					random, band := rand.New(rand.NewPCG(1, 2)), m.detection(n, lost)
					var times []time.Duration
					for range runs {
						var all []failure
						var phase, last time.Duration
						for prober := lost; prober < n; prober++ {
							if prober == lost || !inStep {
								phase = time.Duration(random.Int64N(int64(m.ProbeInterval.Duration)))
							}
							all = append(all, failures(m, n, prober, func(i int) bool { return i < lost }, phase, random)...)
						}
						for target := range lost {
							last = max(last, death(m, n, target, all))
						}
						times = append(times, last)
					}
					slices.Sort(times)
					gossip := m.spread(n - lost)
					if least, rare := times[0], times[runs-1-3*runs*predict.Rare]; least < band.Low-time.Millisecond || rare > band.High-gossip.High {
						t.Errorf("from %s to %s, outside %+v", least, rare, band)
					}
					if lost > 1 || inStep {
						return
					}
					if median := times[runs/2] + gossip.Median; (median - band.Median).Abs() > m.probes(0.35) {
						t.Errorf("the median is %s, and %s is predicted", median, band.Median)
					}
					if slack := band.High - gossip.High - times[runs-1]; slack > m.probes(2) {
						t.Errorf("the band ends %s after the longest of all runs", slack)
					}
				})
			}
		}
	}
}

func TestAloneOutlastsTheLastSuspicion(t *testing.T) {
	m, random := LAN(), rand.New(rand.NewPCG(1, 2))
	for n := 2; n < 8; n++ {
		for range 500 {
			all := failures(m, n, 0, func(int) bool { return true }, time.Duration(random.Int64N(int64(time.Second))), random)
			for target := 1; target < n; target++ {
				if dead := death(m, n, target, all); dead > m.alone(n) {
					t.Fatalf("one of %d gives up after %s, and %s is predicted", n, dead, m.alone(n))
				}
			}
		}
	}
}

func TestSuspicion(t *testing.T) {
	for _, test := range []struct {
		n, confirmations int
		seconds          float64
	}{{2, 0, 4}, {3, 0, 4}, {4, 0, 24}, {4, 1, 11.4}, {4, 2, 4}, {100, 2, 8}} {
		if got := LAN().suspicion(test.n, test.confirmations); math.Abs(got.Seconds()-test.seconds) > 0.05 {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

func TestParseMemberlist(t *testing.T) {
	const file = `{"TCPTimeout": "10s", "PushPullInterval": "30s", "ProbeTimeout": "500ms", "GossipToTheDeadTime": "30s", "QueueCheckInterval": "30s",
		"ProbeInterval": "1s", "GossipInterval": "200ms", "IndirectChecks": 3, "GossipNodes": 3, "SuspicionMult": 4,
		"SuspicionMaxTimeoutMult": 6, "AwarenessMaxMultiplier": 8, "UDPBufferSize": 1400}`
	if got, err := ParseMemberlist(file); got != LAN() || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, field := range []string{"TCPTimeout", "ProbeInterval", "SuspicionMult"} {
		if _, err := ParseMemberlist(strings.Replace(file, field, "Other", 1)); err == nil || !strings.Contains(err.Error(), field) {
			t.Errorf("without %s: got %v", field, err)
		}
	}
}
