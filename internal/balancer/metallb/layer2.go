package metallb

import (
	"slices"
	"time"

	"vlab/internal/balancer"
	"vlab/internal/predict"
)

// What a speaker has no setting for.
const (
	// burst is how long it announces an address after each change of the members, with a pause of burstPause.
	burst, burstPause = 5 * time.Second, 1100 * time.Millisecond
	// interfaceScan is how often it looks for interfaces to answer on.
	interfaceScan = 10 * time.Second
	// rejoin is how often it calls the speakers that are no members.
	rejoin = time.Minute
)

// Layer2 is an install in which one node answers ARP or NDP for the VIP. It implements [balancer.Balancer].
type Layer2 struct {
	Install
	Memberlist
}

// VIP describes the install to an experiment.
func (l Layer2) VIP() *balancer.VIP {
	var untimed string
	if l.Memberlist == (Memberlist{}) {
		l.Memberlist, untimed = LAN(), "without memberlist no speaker notices that a node has failed" // these only say how long to wait
	}
	vip := l.describe(l)
	vip.Period, vip.MoveBack, vip.Untimed = l.ProbeInterval.Duration, burst+3*time.Second, untimed
	return vip
}

// lost counts the speakers on some nodes. There is one at least, and one is left, as the models of a takeover assume.
func (l Layer2) lost(s predict.Situation) (n, lost int) {
	for _, node := range s.Nodes {
		if slices.Contains(l.Speakers, node) {
			lost++
		}
	}
	n = max(len(l.Speakers), 2)
	return n, min(max(lost, 1), n-1)
}

// Failover implements [predict.Balancer]. The successor answers and announces as soon as it knows the holder to be dead.
func (l Layer2) Failover(s predict.Situation) predict.Failover {
	n, lost := l.lost(s)
	takeover, back := l.detection(n, lost), rejoin+l.spread(n).High
	return predict.Failover{
		Takeover: takeover, Alone: l.alone(n) + burst, Deaf: interfaceScan,
		// The old holder answers as it thaws, and its successor until it hears of that.
		Thaw: predict.Between(0, back), AfterThaw: rejoin / 4, AfterLinkUp: rejoin / 4,
		LongestHeal: back + interfaceScan + takeover.High,
	}
}

// Partition implements [predict.Balancer].
func (l Layer2) Partition(s predict.Situation) predict.Model {
	m := predict.Unexplained(s, "the speakers watch each other, and need no API server to keep the VIP")
	inTime := s.Hold > 0 && s.Hold < predict.LostNode(s).Low
	if s.Replicas && (s.Local || !s.Spread) && !inTime {
		m.Unmodelled = "it depends on which speakers learn that Kubernetes has given up on the node's replicas"
		return m
	}
	m.Time("double_claim", predict.Span{})
	m.Time("unclaimed", predict.Span{})
	if s.Holder && (!s.Replicas || inTime) {
		m.Unharmed(s)
	}
	return m
}

// Stall implements [predict.Balancer].
func (l Layer2) Stall(s predict.Situation) predict.Model {
	if s.Hold == 0 || s.Hold >= predict.LostNode(s).Low {
		return predict.Unexplained(s, "the stall may outlast the node grace period")
	}
	s.Holder = true
	return l.Partition(s)
}

// Freeze implements [predict.Balancer].
func (l Layer2) Freeze(s predict.Situation) predict.Model {
	s.ControlPlane = false // etcd runs on
	f := l.Failover(s)
	m, ok := predict.Moving(s, f.Takeover)
	m.TypicalHeal = f.AfterThaw
	if ok {
		m.Time("unclaimed", f.Takeover)
		m.Unmodelled = "the node forwards for as long as a client remembers its MAC"
		m.Breaks(s, f.Thaw.High)
	}
	return l.frozen(s, m)
}

// Kill implements [predict.Balancer].
func (Layer2) Kill(s predict.Situation, gracefully bool) predict.Model {
	if gracefully {
		return predict.Unexplained(s, "a speaker that leaves hands the VIP over at once, and takes it back when it has restarted")
	}
	return predict.Unexplained(s, "it is a race whether the speaker restarts before the others give up on it")
}
