package predict

import (
	"time"

	"vlab/internal/phrase"
)

// Moving returns the model of a fault after which another node takes the VIP over. It is not ok, and
// predicts nothing, if the situation rules that out.
func Moving(s Situation, takeover Span) (m Model, ok bool) {
	m, ok = moving(s, takeover)
	if m.Moves && s.Held() && s.OutsideClients {
		m.LastAtLeast(m.silent + s.reported()) // the old holder may serve a connection until its client turns away
	}
	return m, ok
}

func moving(s Situation, takeover Span) (m Model, ok bool) {
	switch {
	case s.Balancer == nil:
		return Unexplained(s, "the cell has no VIP"), false
	case s.ControlPlane && !s.Quorum && !s.OfAPI:
		return Unexplained(s, "the fault takes a control plane"), false
	case s.ControlPlane && !s.Quorum:
		return Unexplained(s, "the fault takes etcd's majority"), false
	case !s.Holder:
		return Unexplained(s, "the fault does not take the holder"), false
	case s.Candidates == 0:
		return Unexplained(s, "the fault takes every node that can have the VIP"), false
	case s.Stranded && s.OfAPI:
		return Unexplained(s, "a node without an API server can win the VIP"), false
	case s.Stranded:
		return Unexplained(s, "a node without a replica can win the VIP"), false
	}
	f := s.Balancer.Failover(s)
	announced := takeover.Plus(f.Announce)
	m = Model{Moves: true, Typical: announced.Median, Longest: announced.High + s.Client.Every, LongestHeal: f.LongestHeal, silent: announced.High}
	if s.Hold > 0 && s.Hold < takeover.High {
		m.Moves = s.Hold >= takeover.Low
		m.Unmodelled = "the takeover can take " + phrase.Duration(takeover.High) + ", and hold ends the fault before that"
		m.unmoved(m.Unmodelled)
		return m, false
	}
	m.Time("takeover", takeover)
	m.Time("arp_move", announced)
	return m, true
}

const onNodes = "clients on nodes do not use the holder"

// Follows reports whether the clients go wherever the VIP is announced.
func (m *Model) Follows(s Situation) bool {
	switch {
	case s.Pooled():
		m.Unmodelled = "a pooled connection does not follow the VIP"
	case !s.OutsideClients:
		m.Unmodelled = onNodes
	default:
		return true
	}
	return false
}

// failover has no stages without a VIP.
func failover(s Situation) Failover {
	if s.Balancer == nil {
		return Failover{}
	}
	return s.Balancer.Failover(s)
}

// routed reports whether a router decides where the clients' connections go.
func routed(s Situation) bool { return s.NextHops > 0 || failover(s).Advertised.High > 0 }

// silence returns the model of nodes that neither send nor forward anything.
func silence(s Situation) (m Model, moved bool) {
	f := failover(s)
	m, moved = moving(s, f.Takeover)
	if moved && f.Unmodelled != "" {
		delete(m.Bands, "arp_move")
		m.Unmodelled, moved = f.Unmodelled, false
	}
	var stale Span // how long clients keep the old MAC, or the router the old route
	switch {
	case moved && s.NextHops > 0:
		m.Time("unclaimed", Span{})
		stale = partial(s, s.LostHops, s.NextHops, f.Takeover)
	case moved && f.Advertised.High > 0:
		m.Time("unclaimed", f.Advertised)
		stale = partial(s, 1, 2, f.Takeover)
	case moved:
		m.Time("unclaimed", f.Takeover.Plus(f.Claim))
		stale = blurred(s, f.Takeover.Plus(f.Announce))
	}
	follows := moved && m.Follows(s)
	timed := m.loseNodes(s, false)
	if s.ControlPlane && s.Quorum {
		// Its API server's caches back off for up to a minute, and then its kubelet's watch. Until then its pods stay unready.
		m.LongestHeal += 2 * time.Minute
	}
	if s.Held() {
		announced := f.Takeover.Plus(f.Announce)
		if moved && s.persists() {
			m.Typical = max(m.Typical, min(announced.typical()*3/2, s.reconnected(announced.typical())))
		}
		m.heldThroughSilence(s, announced, moved, timed)
		return m, moved
	}
	if follows && (!s.Replicas || s.Local) {
		if m.Down(stale); routed(s) { // the other next hops serve on
			delete(m.Bands, "blackout")
		}
		return m, moved
	}
	if follows && !routed(s) && s.Spread && !s.Hinted && !s.ReusesPorts {
		// The new holder sends some requests to lost replicas, and those may be the first.
		dark := stale.Plus(Span{0, 0, streak(s, longestUnrouted(s))})
		m.Time("blackout", dark)
		m.Longest = max(m.Longest, dark.High)
	}
	if !timed || s.Holder && !moved {
		return m, moved
	}
	if down, ok := m.lostReplicas(s); ok && follows {
		m.Time("outage", down.OrLater(stale))
	} else if ok {
		m.Time("outage", down)
	}
	return m, moved
}

// ZoneLoss returns the model of silent nodes that thaw at the undo.
func ZoneLoss(s Situation) Model {
	s.Answering = true
	m, moved := silence(s)
	if s.Holder {
		m.TypicalHeal = failover(s).AfterThaw
	}
	if moved {
		m.Time("double_claim", failover(s).Thaw)
		m.Breaks(s, failover(s).Thaw.High)
	}
	return m
}

// LinkDown returns the model of a silent node whose processes run on.
func LinkDown(s Situation) Model {
	m, moved := silence(s)
	f := failover(s)
	if s.Holder {
		m.TypicalHeal = max(m.TypicalHeal, f.AfterLinkUp)
	}
	if moved {
		m.Breaks(s, f.Thaw.High) // the link may be back before the old holder has given up
	}
	if moved && f.Deaf > 0 {
		m.Time("unclaimed", f.Takeover.Plus(f.Claim).OrLater(Between(0, f.Deaf)))
	}
	return m
}

// Isolation returns the model of a node that runs on without IP, and can still announce the VIP. It may conclude that
// all others are gone, also if it was not the holder, so the fault lasts until it would have.
func Isolation(s Situation) Model {
	s.Answering = true
	m, _ := silence(s)
	f := failover(s)
	if s.Holder {
		m.TypicalHeal = max(m.TypicalHeal, f.AfterLinkUp)
	}
	if s.Balancer == nil || routed(s) {
		return m
	}
	m.LastAtLeast(max(f.Alone, 2*f.Takeover.Plus(f.Announce).High) + s.reported())
	m.LongestHeal = max(m.LongestHeal, f.LongestHeal)
	if _, banded := m.Bands["outage"]; banded {
		m.Unmodelled = "a node that is cut off can still announce the VIP, and clients follow the last announcement"
	}
	for _, metric := range []string{"outage", "blackout", "connection_stall", "connections_broken"} {
		delete(m.Bands, metric)
	}
	m.silent = max(m.silent, m.Shortest)
	// A client that arrives may be sent to the node for as long as that answers, and without a Lease it never stops.
	if _, banded := m.Bands["unclaimed"]; banded && f.Alone == 0 {
		m.Time("unclaimed", f.Takeover.Plus(f.Claim).OrLater(Between(0, f.Thaw.High)))
	} else {
		delete(m.Bands, "unclaimed")
	}
	return m
}

// PowerCut returns the model of a silent node that boots at the undo.
func PowerCut(s Situation) Model {
	m, ok := silence(s)
	if ok {
		m.Time("double_claim", Span{})
		m.Breaks(s, 0)
	}
	m.TypicalHeal, m.LongestHeal = 10*time.Second, m.LongestHeal+time.Minute
	return m
}

// Partition returns the model of a node that loses the API server, and still forwards.
func Partition(s Situation) Model {
	m := Unexplained(s, "the cell has no VIP")
	if s.Balancer != nil {
		m = s.Balancer.Partition(s)
	}
	if m.loseNodes(s, true) && !s.Holder {
		m.unnoticed(s)
	}
	return m
}
