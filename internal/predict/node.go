package predict

import (
	"time"

	"vlab/internal/phrase"
)

// unknownGrace is how long a fault may wait for Kubernetes if its timers cannot be read.
const unknownGrace = 10 * time.Minute

// LostNode is the time until Kubernetes gives up on a silent node. The controller sees the last
// heartbeat at one check, and acts at the first check after the grace period.
func LostNode(s Situation) Span {
	const checks = 400 * time.Millisecond // the time that they take themselves
	t := s.Cluster
	counted := (t.MostGrace + t.MonitorPeriod - 1).Truncate(t.MonitorPeriod)
	lost := Between(t.LeastGrace-oldestHeartbeat(s), counted+t.MonitorPeriod+checks)
	if t.LeastGrace == t.MostGrace {
		lost.Median = counted + t.MonitorPeriod/2 - t.Heartbeat/2
	}
	return lost
}

// oldestHeartbeat includes the kubelet's jitter of 4%.
func oldestHeartbeat(s Situation) time.Duration { return s.Cluster.Heartbeat * 104 / 100 }

// unrouted is the time until no node sends requests to a silent node's replicas.
func unrouted(s Situation) Span {
	return LostNode(s).Plus(Span{0, 0, s.Cluster.EndpointBatch + s.Cluster.ProxySync})
}

// longestUnrouted is the longest wait for that.
func longestUnrouted(s Situation) time.Duration {
	if s.Cluster.Unknown != "" {
		return unknownGrace
	}
	return unrouted(s).High
}

// loseNodes adds what follows when the fault's nodes stop their heartbeats, and perhaps their service.
// It reports whether the timers tell when their replicas stop being endpoints.
func (m *Model) loseNodes(s Situation, serveOn bool) (timed bool) {
	// Under the policy Local only the holder's replicas count, so Kubernetes matters only if it keeps the VIP.
	keepsVIP := s.Holder && serveOn && !m.Moves
	if s.Balancer != nil && (!s.Replicas || s.Local && s.OutsideClients && !keepsVIP) {
		return false
	}
	t, lost, gone := s.Cluster, LostNode(s), unrouted(s)
	if s.Balancer == nil {
		m.Shortest = 0
	}
	m.Removes = s.Replicas
	m.Typical, m.Longest = max(m.Typical, lost.typical()), max(m.Longest, longestUnrouted(s))
	comeback := max(t.Heartbeat, t.StatusUpdate) + t.MonitorPeriod // until its kubelet has reported again
	m.LongestHeal = max(m.LongestHeal, 2*comeback, comeback+t.EndpointBatch+t.ProxySync)
	switch {
	case !s.Replicas || s.ControlPlane:
		m.LastAtLeast(gone.High)
	case serveOn && (!s.Spread || s.Local):
		// Clients notice nothing until the rules have dropped the last replica that they could use.
		m.LastAtLeast(gone.High + s.reported())
	}
	if why := untimed(s); why != "" {
		if !s.Holder || m.Bands != nil { // or else the VIP's model has given its reason
			m.Unmodelled = why
		}
		return false
	}
	if s.Balancer == nil {
		m.Unmodelled = "" // its lack explains nothing
	}
	m.Time("node_not_ready", lost)
	m.TypicalHeal = max(m.TypicalHeal, comeback)
	if s.Replicas {
		m.Time("endpoint_removal", lost.Plus(Span{0, 0, t.EndpointBatch}))
	}
	return s.Replicas
}

// outlastLastReplica keeps a fault that may make its node NotReady until Kubernetes would have dropped the
// node's replicas, if those may be the last that clients can use.
func (m *Model) outlastLastReplica(s Situation) {
	if s.Replicas && (!s.Spread || s.Local) {
		m.LastAtLeast(unrouted(s).High + s.reported())
	}
}

// untimed says why the timers do not tell when Kubernetes gives up on a node, or returns "".
func untimed(s Situation) string {
	switch {
	case s.ControlPlane:
		return "the fault takes a control plane"
	case s.Cluster.Unknown != "":
		return s.Cluster.Unknown
	case LostNode(s).Low <= 0:
		return "the node grace period is shorter than the time between two heartbeats"
	case s.Hold > 0 && s.Hold < unrouted(s).High:
		return "Kubernetes may wait " + phrase.Duration(LostNode(s).High) + " for a silent node, and hold ends the fault before that"
	}
	return ""
}

// leavesReplica reports whether one is on a node that the fault spares.
func (m *Model) leavesReplica(s Situation) bool {
	switch {
	case s.Workload.Replicas == 0:
		m.Unmodelled = "a plan does not know where the pods of your Service run"
	case !s.Spread:
		m.Unmodelled = "no replica is left"
	default:
		return true
	}
	return false
}

// lostReplicas returns how long requests fail that are sent to the replicas on silent nodes.
func (m *Model) lostReplicas(s Situation) (down Span, ok bool) {
	if !m.leavesReplica(s) || !m.spared(s, 1) {
		return Span{}, false
	}
	if s.ReusesPorts {
		m.Unmodelled = "clients this fast reuse ports that a node's NAT still sends to the lost replica"
		return Span{}, false
	}
	return partial(s, s.FewestLost, s.Workload.Replicas, unrouted(s)), true
}

// unnoticed predicts that clients lose nothing when replicas that serve on stop being endpoints.
func (m *Model) unnoticed(s Situation) {
	switch {
	case !m.leavesReplica(s):
	case s.Held() && !m.anyReplica(s, 1), !s.Held() && !m.spared(s, 1):
	case s.ByName:
		m.Unmodelled = "it depends on where cluster DNS runs"
	default:
		m.Unharmed(s)
	}
}

// Killer returns the model of workers that reboot at random.
func Killer(s Situation) Model {
	m := Unexplained(s, "it depends on which nodes chance takes")
	m.TypicalHeal, m.LongestHeal = 15*time.Second, m.LongestHeal+2*time.Minute
	return m
}

// Upgrade returns the model of a cluster whose nodes are upgraded in turn.
func Upgrade(s Situation, nodes int) Model {
	m := Unexplained(s, "there is none for an upgrade")
	m.Typical = 4*time.Minute + time.Duration(nodes)*25*time.Second
	m.Longest, m.LongestHeal = time.Duration(nodes+1)*10*time.Minute, m.LongestHeal+2*time.Minute
	return m
}
