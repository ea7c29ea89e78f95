package predict

import (
	"time"

	"vlab/internal/phrase"
)

// moving returns the model of a fault after which another node takes the Lease. It is not ok, and
// predicts nothing, if the situation rules that out.
func moving(s Situation, takeover func(Situation) span) (m Model, ok bool) {
	switch {
	case s.Timers == nil:
		return unexplained(s, "the cell has no VIP"), false
	case s.ControlPlane && !s.OfAPI:
		return unexplained(s, "the fault takes a control plane"), false
	case s.ControlPlane && !s.Quorum:
		return unexplained(s, "the fault takes etcd's majority"), false
	case !s.Holder:
		return unexplained(s, "the fault does not take the holder"), false
	case s.Candidates == 0:
		return unexplained(s, "the fault takes every node that runs kube-vip"), false
	case s.Stranded:
		return unexplained(s, "a node without a replica can win the Lease"), false
	}
	taken := takeover(s)
	announced := taken.plus(announcement(*s.Timers))
	m = Model{Moves: true, Typical: announced.median, Longest: announced.high + s.ClientEvery, LongestHeal: longestHeal(s)}
	if s.Hold > 0 && s.Hold < taken.high {
		m.Moves = s.Hold >= taken.low
		m.Unmodelled = "the takeover can take " + phrase.Duration(taken.high) + ", and hold ends the fault before that"
		return m, false
	}
	m.time("takeover", taken)
	m.time("arp_move", announced)
	return m, true
}

// follows reports whether the clients go wherever the VIP is announced.
func (m *Model) follows(s Situation) bool {
	switch {
	case s.Pooled:
		m.Unmodelled = "a pooled connection does not follow the VIP"
	case !s.OutsideClients:
		m.Unmodelled = "clients on nodes do not use the holder"
	default:
		return true
	}
	return false
}

// silence returns the model of nodes that neither send nor forward anything.
func silence(s Situation) (m Model, moved bool) {
	m, moved = moving(s, expiry)
	var stale span // how long clients keep the old MAC
	if moved {
		m.time("unclaimed", claimed(expiry(s)))
		stale = blurred(s, expiry(s).plus(announcement(*s.Timers)))
	}
	follows := moved && m.follows(s)
	timed := m.loseNodes(s, false)
	if follows && (!s.Replicas || s.Local) {
		m.down(stale)
		return m, moved
	}
	if follows && s.Spread && !s.Hinted && !s.ReusesPorts {
		// The new holder sends some requests to lost replicas, and those may be the first.
		dark := stale.plus(span{0, 0, streak(s, longestUnrouted(s))})
		m.time("blackout", dark)
		m.Longest = max(m.Longest, dark.high)
	}
	if !timed || s.Holder && !moved {
		return m, moved
	}
	if down, ok := m.lostReplicas(s); ok && follows {
		m.time("outage", down.orLater(stale))
	} else if ok {
		m.time("outage", down)
	}
	return m, moved
}

// ZoneLoss returns the model of silent nodes that thaw at the undo.
func ZoneLoss(s Situation) Model {
	m, ok := silence(s)
	if t := s.Timers; t != nil && s.Holder {
		m.TypicalHeal = t.Renew + t.Retry/2
	}
	if ok {
		// The old holder leads on until its renewal times out, and its release may time out too.
		m.time("double_claim", between(s.Timers.Renew, unanswered(*s.Timers).high))
	}
	return m
}

// LinkDown returns the model of a silent node whose processes run on.
func LinkDown(s Situation) Model {
	m, _ := silence(s)
	if s.Timers != nil && s.Holder {
		m.TypicalHeal = max(m.TypicalHeal, 10*time.Second) // kube-vip has ended twice, and the kubelet backs off
	}
	return m
}

// PowerCut returns the model of a silent node that boots at the undo.
func PowerCut(s Situation) Model {
	m, ok := silence(s)
	if ok {
		m.time("double_claim", span{})
	}
	m.TypicalHeal, m.LongestHeal = 10*time.Second, m.LongestHeal+time.Minute
	return m
}

// Partition returns the model of a node that loses the API server, and still forwards.
func Partition(s Situation) Model {
	m, ok := moving(s, expiry)
	if ok {
		givesUp := unanswered(*s.Timers)
		m.lastAtLeast(givesUp.high)
		if s.Hold == 0 || s.Hold >= givesUp.high {
			m.time("double_claim", overlap(givesUp, expiry(s)))
		}
		m.time("unclaimed", vacancy(givesUp, expiry(s)))
		// The replicas that Kubernetes gives up on serve on, which helps only while others are left.
		if !s.Replicas || s.Local || s.Spread || s.Workload.Replicas == 0 || s.Hold > 0 && s.Hold < lostNode(s).low {
			m.forwarded(s)
		} else {
			m.Unmodelled = "no replica is left"
		}
	}
	if m.loseNodes(s, true) && !s.Holder {
		m.unnoticed(s)
	}
	return m
}

// Release returns the model of a holder that lets go of the Lease.
func Release(s Situation) Model {
	// Nothing happens to the node, or to etcd on it.
	s.ControlPlane, s.Replicas = false, false
	takeover := func(s Situation) span { return onePoll(*s.Timers, s.Candidates) }
	m, ok := moving(s, takeover)
	if m.TypicalHeal = 2 * time.Second; ok {
		m.count("holder_changes", 1, 1)
		m.time("unclaimed", claimed(takeover(s)))
		if m.forwarded(s); s.OfAPI && m.follows(s) {
			m.down(blurred(s, takeover(s).plus(announcement(*s.Timers))))
		}
	}
	return m
}

// forwarded predicts what clients see of a move from a node that is sound. Its kube-proxy forwards
// the VIP with or without the address, so only a request that the move cuts in two can fail.
func (m *Model) forwarded(s Situation) {
	switch {
	case s.OfAPI:
		m.Unmodelled = "no kube-proxy forwards the API server's VIP"
	case s.Pooled:
		m.Unmodelled = "a pooled connection does not follow the VIP"
	default:
		m.down(between(0, s.ClientEvery))
	}
}
