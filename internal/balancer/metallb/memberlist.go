package metallb

import (
	"encoding/json"
	"fmt"
	"math"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"vlab/internal/predict"
)

// Memberlist has those settings of the speakers' gossip library that decide when it gives up on a node. Its JSON is
// that of MetalLB's file. The zero value stands for speakers that do not gossip.
type Memberlist struct {
	ProbeInterval, GossipInterval                                  metav1.Duration
	IndirectChecks, GossipNodes                                    int
	SuspicionMult, SuspicionMaxTimeoutMult, AwarenessMaxMultiplier int
}

// LAN returns the defaults.
func LAN() Memberlist {
	return Memberlist{
		ProbeInterval: metav1.Duration{Duration: time.Second}, GossipInterval: metav1.Duration{Duration: 200 * time.Millisecond},
		IndirectChecks: 3, GossipNodes: 3, SuspicionMult: 4, SuspicionMaxTimeoutMult: 6, AwarenessMaxMultiplier: 8,
	}
}

// WAN returns the settings under --ml-wan-config.
func WAN() Memberlist {
	m := LAN()
	m.ProbeInterval.Duration, m.GossipInterval.Duration, m.GossipNodes, m.SuspicionMult = 5*time.Second, 500*time.Millisecond, 4, 6
	return m
}

// ParseMemberlist reads MetalLB's file, in which no field has a default.
func ParseMemberlist(text string) (Memberlist, error) {
	var file struct {
		Memberlist
		TCPTimeout, PushPullInterval, ProbeTimeout, GossipToTheDeadTime, QueueCheckInterval *metav1.Duration
	}
	if err := json.Unmarshal([]byte(text), &file); err != nil {
		return Memberlist{}, err
	}
	for _, field := range []struct {
		name  string
		valid bool
	}{
		{"TCPTimeout", file.TCPTimeout != nil}, {"PushPullInterval", file.PushPullInterval != nil}, {"ProbeTimeout", file.ProbeTimeout != nil},
		{"GossipToTheDeadTime", file.GossipToTheDeadTime != nil}, {"QueueCheckInterval", file.QueueCheckInterval != nil},
		{"ProbeInterval", file.ProbeInterval.Duration > 0}, {"GossipInterval", file.GossipInterval.Duration > 0},
		{"GossipNodes", file.GossipNodes > 0}, {"SuspicionMult", file.SuspicionMult > 0},
		{"SuspicionMaxTimeoutMult", file.SuspicionMaxTimeoutMult > 0}, {"AwarenessMaxMultiplier", file.AwarenessMaxMultiplier > 0},
	} {
		if !field.valid {
			return Memberlist{}, fmt.Errorf("it needs %s, above zero: in this file no field has a default", field.name)
		}
	}
	return file.Memberlist, nil
}

// probes is the time that some probes take, one after the other.
func (m Memberlist) probes(count float64) time.Duration {
	return time.Duration(count * float64(m.ProbeInterval.Duration))
}

// wanted is how many others must confirm a suspicion, among n members, for it to last its shortest.
func (m Memberlist) wanted(n int) int {
	if k := m.SuspicionMult - 2; k > 0 && k <= n-2 {
		return k
	}
	return 0
}

// suspicion is how long a member is suspect before it is dead, if some others confirm that.
func (m Memberlist) suspicion(n, confirmations int) time.Duration {
	shortest, k := m.probes(float64(m.SuspicionMult)*max(1, math.Log10(float64(n)))), m.wanted(n)
	if confirmations >= k {
		return shortest
	}
	longest, progress := time.Duration(m.SuspicionMaxTimeoutMult)*shortest, math.Log(float64(confirmations+1))/math.Log(float64(k+1))
	return longest - time.Duration(progress*float64(longest-shortest))
}

// slowdown is what some probes in a row take beyond their interval, after one that failed. A member doubts itself for each
// helper that it has asked in vain, and each degree of doubt lengthens its probes by an interval.
func (m Memberlist) slowdown(n, probes int) (extra time.Duration) {
	step := max(min(m.IndirectChecks, n-2), 1)
	for i := range probes {
		extra += m.probes(float64(min((i+1)*step, m.AwarenessMaxMultiplier-1)))
	}
	return extra
}

// spread is how long news takes from one member to another, among some that live.
func (m Memberlist) spread(alive int) predict.Span {
	if alive < 2 {
		return predict.Span{}
	}
	rounds := 1 + math.Ceil(math.Log(float64(alive))/math.Log(float64(m.GossipNodes+1)))
	return predict.Span{Median: m.GossipInterval.Duration / 2, High: time.Duration(rounds) * m.GossipInterval.Duration}
}

// detection is how long it takes until the rest of n members know some to be dead that have fallen silent.
func (m Memberlist) detection(n, lost int) predict.Span {
	alive := n - lost
	confirmations := min(m.wanted(n), alive-1)
	suspicion := m.suspicion(n, confirmations)
	// The first probe that fails starts the suspicion, which cannot end before its last confirmation.
	until := func(wait func(rank int) float64) time.Duration {
		return m.probes(1) + max(m.probes(wait(1))+suspicion, m.probes(wait(1+confirmations)))
	}
	// Whole intervals make the bound hold even if all members probe in step. Each of the lost has two chances to exceed it.
	dead := predict.Span{
		Low:    m.probes(1) + suspicion,
		Median: until(func(rank int) float64 { return probeWait(n-1, alive, rank, 0.5, 0.01) }),
		High:   until(func(rank int) float64 { return probeWait(n-1, alive, rank, predict.Rare/float64(2*lost), 1) }),
	}
	if lost > 1 { // a member may probe each of the others twice before it
		dead = predict.Between(dead.Low, dead.High+m.slowdown(n, 2*(lost-1)))
	}
	return dead.Plus(m.spread(alive))
}

// probeWait returns after how many intervals, in some steps, it is no more than a chance that fewer than rank of some
// probers have probed a given one of their peers.
func probeWait(peers, probers, rank int, chance, step float64) (wait float64) {
	for ; ; wait += step {
		late := unprobed(peers, wait)
		fewer, ways := 0.0, 1.0
		for done := range rank {
			fewer += ways * math.Pow(1-late, float64(done)) * math.Pow(late, float64(probers-done))
			ways *= float64(probers-done) / float64(done+1)
		}
		if fewer <= chance {
			return wait
		}
	}
}

// unprobed is the chance that a member has not probed a given peer within some intervals. It shuffles its peers for each
// round, so the gap between two probes of one is from 1 to 2 × peers − 1 intervals, and most often a round.
func unprobed(peers int, wait float64) (chance float64) {
	for gap := 1; gap < 2*peers; gap++ {
		chance += float64(min(gap, 2*peers-gap)) * max(float64(gap)-wait, 0)
	}
	return chance / math.Pow(float64(peers), 3)
}

// alone is the longest that one of n members takes to give up on all others when it is cut off. Nobody confirms its suspicions.
func (m Memberlist) alone(n int) time.Duration {
	probes := max(2*(n-1)-1, 1)
	return m.probes(float64(1+probes)) + m.slowdown(n, probes-1) + m.suspicion(n, 0)
}
