package predict

import (
	"math"
	"time"

	"vlab/internal/agent"
)

// unheld says why nothing is known of what held connections cost their clients.
func (m *Model) unheld(why string) {
	m.Unpredicted(why, "outage", "blackout", "failures", "connection_stall")
}

// answer is how long a request may take that nothing disturbs. Of another server than vlab's own, only the timeout tells.
func (s Situation) answer() time.Duration {
	if s.Workload.Replicas == 0 {
		return s.Client.Timeout
	}
	return work
}

// undisturbed predicts that held connections go on as before.
func (m *Model) undisturbed(s Situation) {
	if s.Held() {
		m.Count("connections_broken", 0, 0)
		m.Time("connection_stall", Between(0, s.answer()))
	}
}

// stalls predicts that some held client gets no answer to what it sends during a time.
func (m *Model) stalls(s Situation, down Span) {
	if s.Hold > 0 && s.Hold < down.High && down.Low > 0 {
		m.unheld("hold may end the fault before a held connection has recovered")
		return
	}
	down = sparse(s, down)
	m.Time("connection_stall", down.Plus(Span{0, 0, s.answer()}))
	m.Longest = max(m.Longest, down.High+s.answer())
	if !s.Datagrams || s.Client.Timeout > agent.SlowRequest {
		down.Low -= s.Client.Timeout // a request waits for a connection, and a datagram for ARP
	}
	m.Down(down)
}

// Breaks predicts what a move on one link does to held connections. The new holder has no NAT entry for them, so what it
// forwards is reset. That happens again whenever the clients are turned, while both nodes announce the VIP for up to contested.
func (m *Model) Breaks(s Situation, contested time.Duration) {
	if !s.Held() || s.Datagrams || !s.OutsideClients {
		return
	}
	fewest, moves, repeat := s.Persistent, 1, failover(s).Repeat
	if !m.Moves {
		fewest = 0
	}
	if contested > 0 && repeat > 0 {
		// The old holder may have a tick overdue, and each is followed by one of the new holder's. It may also blank the Lease.
		moves += 2*(int(contested/repeat)+2) + 1
	}
	switch why := s.Cluster.Unknown; {
	case routed(s):
		m.Unpredicted(rehashed, "connections_broken")
	case why != "" && !s.OfAPI: // another proxy may keep connections through a move
		m.unheld(why)
		m.Unpredicted(why, "connections_broken")
	case repeat == 0:
		m.Unpredicted("the move breaks every held connection, and so does each move back, whose number no timer bounds", "connections_broken")
	case s.Hold > 0 && s.Hold < m.silent:
		m.Unpredicted("hold may end the fault before the clients have turned to the new holder", "connections_broken")
	default:
		m.Count("connections_broken", fewest, moves*s.Persistent)
	}
}

const rehashed = "the router's hash decides which held connections change their next hop"

// heldThroughSilence predicts what silent nodes do to held connections. If the VIP moves, clients turn to its new holder
// after announced. If timed, the timers tell when the nodes' replicas stop being endpoints.
func (m *Model) heldThroughSilence(s Situation, announced Span, moved, timed bool) {
	turns := moved && s.OutsideClients
	_, abandons := s.abandoned()
	switch lost := s.Replicas && (!s.Local || !s.OutsideClients); {
	case routed(s) && s.OutsideClients && s.Holder:
		m.unheld(rehashed)
	case !lost && turns:
		m.Unanswered(s, announced)
	case !lost && moved:
		m.Unmodelled = onNodes
	case !lost, s.Holder && !moved:
	case !s.Datagrams && !abandons && turns:
		m.strands("the new holder may send a held connection to a lost replica, where it stays without tcp_user_timeout or http2_keepalive")
	case !s.Datagrams && !abandons:
		m.strands(stranded)
	case !timed || !m.leavesReplica(s) || !m.anyReplica(s, 1):
	case s.Datagrams && turns: // the new holder picks each flow's replica anew
		m.stalls(s, Between(announced.Low, max(announced.High, unrouted(s).High)))
	case s.Datagrams:
		m.stalls(s, unrouted(s))
	case turns:
		m.abandons(s, announced.Low, announced.High, s.unluckyAttempts())
	default:
		gone, _ := s.abandoned()
		m.abandons(s, gone.Low, 0, s.unluckyAttempts())
		m.breaksSome(s, 1)
	}
}

const stranded = "a held connection stays with a lost replica without tcp_user_timeout or http2_keepalive"

// strands is for connections that may not recover while the fault lasts, so that a run takes all its time.
func (m *Model) strands(why string) {
	m.unheld(why)
	m.Unpredicted(why, "connections_broken")
	m.Typical = m.Longest
}

// unluckyAttempts is the most that go to lost replicas in a row.
func (s Situation) unluckyAttempts() int {
	return int(math.Ceil(math.Log(Rare) / math.Log(float64(s.MostLost)/float64(s.Workload.Replicas))))
}

// abandons predicts clients that give up on a lost replica, no sooner than at earliest. From reachable on, only so many of
// their attempts to connect fail.
func (m *Model) abandons(s Situation, earliest, reachable time.Duration, failing int) {
	gone, _ := s.abandoned()
	m.Typical = max(m.Typical, gone.High)
	m.stalls(s, Between(earliest, max(gone.High, reachable)+time.Duration(failing+1)*s.attempt()))
}

// breaksSome predicts the held connections that a fault of some replicas breaks, if it is still in place by then. One of them at
// least is with such a replica, and each may meet so many in turn.
func (m *Model) breaksSome(s Situation, replicas int) {
	if _, banded := m.Bands["connection_stall"]; banded {
		m.Count("connections_broken", 1, replicas*s.Persistent)
	} else {
		m.Unpredicted(m.Why("connection_stall"), "connections_broken")
	}
}

// heldThroughVanishing predicts what a replica that is gone without a word does to held connections.
func (m *Model) heldThroughVanishing(s Situation) {
	switch _, abandons := s.abandoned(); {
	case s.Datagrams: // kube-proxy deletes the flow's NAT entry with the endpoint
		if m.anyReplica(s, 1) {
			m.stalls(s, Between(0, rerouted(s)))
		}
	case !abandons:
		m.strands(stranded)
		m.TypicalHeal = m.LongestHeal // no undo brings it back
	case m.anyReplica(s, 1):
		// What the replica's own node masquerades is forgotten with the pod's interface, and so reset at the next packet.
		m.abandons(s, 0, rerouted(s), 0)
		m.breaksSome(s, 1)
	}
}

// heldThroughExits predicts what replicas of vlab's own do to held connections by exiting, so many one after the other. At
// least fewest connections are with one of them.
func (m *Model) heldThroughExits(s Situation, replicas, fewest int) {
	// These say goodbye before they close, which the server does not. For the others a FIN is orderly, unless a request is under way.
	if !s.multiplexed() && s.Client.Protocol != agent.WebSocket {
		fewest = 0
	}
	switch {
	case !s.Held() || s.Datagrams:
	case s.Local && s.Balancer != nil:
		m.Unpredicted(followsReplicas, "connections_broken")
	default:
		m.Count("connections_broken", fewest, replicas*s.Persistent)
	}
}

// cutOnce predicts held connections that are made anew at the first attempt, each time they end.
func (m *Model) cutOnce(s Situation) {
	cut := Between(0, s.Client.Every+s.answer())
	m.Down(cut)
	m.Time("connection_stall", cut)
}

// reconnects predicts held clients whose replica exits, and whose new connections may go to it for a time.
func (m *Model) reconnects(s Situation, lost int, misrouted time.Duration) {
	switch {
	case !m.anyReplica(s, lost):
	case s.Datagrams:
		m.stalls(s, Between(0, misrouted))
	case misrouted <= 0:
		m.cutOnce(s)
	default:
		m.stalls(s, Between(0, misrouted+s.attempt()))
	}
}

// outlastRestart waits for the liveness probe to end a replica that hangs, for nothing else frees its held connections.
func (m *Model) outlastRestart(s Situation) {
	w := s.Workload
	dead := w.Liveness.failing(true)
	if w.Replicas == 0 {
		dead = Span{0, 30 * time.Second, 90 * time.Second} // the median is that of Kubernetes' default probe
	}
	// A process that is stopped ignores SIGTERM.
	m.Typical, m.Longest = max(m.Typical, dead.Median+w.Grace/2), max(m.Longest, dead.High+w.PreStop+w.Grace+Restart)
}

// newcomer predicts the client beside the held ones, which may be down for longer than they are. Its retries hide nothing, for its
// waits count too.
func (m *Model) newcomer(model func(Situation) Model, s Situation) {
	s.Client.Reuse = ""
	own := model(s)
	outage, ok := own.Bands["outage"]
	if !ok {
		m.Unpredicted(own.Why("outage"), "newcomer_outage")
		return
	}
	if s.Client.Retries > 0 {
		outage.Low = own.Bands["blackout"].Low
	}
	m.Time("newcomer_outage", Between(spanOf(outage).Low, max(spanOf(outage).High, spanOf(own.Bands["blackout"]).High)))
}
