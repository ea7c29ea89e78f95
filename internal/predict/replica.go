package predict

import (
	"cmp"
	"time"
)

// Workload is what a plan knows of the replicas. Of a user's Service that is nothing.
type Workload struct {
	Replicas            int
	Readiness, Liveness Probe
	PreStop, Grace      time.Duration
}

// Probe is one of the kubelet's checks of a replica.
type Probe struct {
	Period, Timeout  time.Duration
	FailureThreshold int
}

// report is the time for a change in a pod to reach its endpoints, through the API server and a controller.
func report(s Situation) time.Duration { return 500*time.Millisecond + s.Cluster.EndpointBatch }

// rerouted is the time for a change in a pod to reach every node's rules.
func rerouted(s Situation) time.Duration { return report(s) + s.Cluster.ProxySync }

// failing is the time until enough probes in a row have failed.
func (p Probe) failing(hangs bool) Span {
	step, first := p.Period, Span{0, p.Period / 2, p.Period}
	if hangs {
		step, first = max(p.Period, p.Timeout), first.Plus(Exactly(p.Timeout))
	}
	return first.Plus(Exactly(time.Duration(p.FailureThreshold-1) * step))
}

const followsReplicas = "under the policy Local the VIP may follow the replicas"

// ofWorkload starts the model of a fault of the replicas. It is not ok for a user's Service, or if the
// cluster's timers are not known.
func ofWorkload(s Situation, typical time.Duration) (m Model, ok bool) {
	w := s.Workload
	m = Model{Typical: typical + w.PreStop, Longest: time.Minute + w.Grace + rerouted(s), ForPods: 30*time.Second + w.Grace}
	m.LongestHeal = m.ForPods + rerouted(s)
	if s.Local {
		m.unmoved(followsReplicas)
	} else {
		m.unmoved(staysPut)
	}
	if w.Replicas == 0 || s.Cluster.Unknown != "" {
		m.Longest, m.LongestHeal = max(m.Longest, 3*time.Minute), max(m.LongestHeal, 2*time.Minute)
		m.Unmodelled = cmp.Or(s.Cluster.Unknown, "a plan does not know the probes and the grace period of your Service")
		return m, false
	}
	m.Unmodelled = "the probes and the grace period do not decide it"
	return m, true
}

// spared reports whether all clients turn to other replicas as soon as some are no endpoints any more.
func (m *Model) spared(s Situation, lost int) bool {
	switch {
	case s.Pooled():
		m.Unmodelled = "a pooled connection stays with its replica"
	case s.Held() && s.Datagrams:
		m.Unmodelled = "a held flow stays with its replica for as long as that counts as serving"
	case s.Held():
		m.Unmodelled = "a held connection stays with its replica"
	case s.Datagrams && s.ReusesPorts:
		m.Unmodelled = "clients this fast reuse ports that a node's NAT still sends to the same replica"
	default:
		return m.anyReplica(s, lost)
	}
	return false
}

// anyReplica reports whether a new connection may go to any replica, of which the fault leaves one.
func (m *Model) anyReplica(s Situation, lost int) bool {
	switch {
	case s.Local || s.Hinted:
		m.Unmodelled = "which replica a client gets depends on where it is"
	case s.Workload.Replicas <= lost:
		m.Unmodelled = "no replica is left"
	default:
		return true
	}
	return false
}

// pause predicts what clients see of replicas that are told to stop. They serve on for the pause,
// and the nodes' rules drop them within a sync.
func (m *Model) pause(s Situation) {
	if s.Workload.PreStop >= rerouted(s) {
		m.Count("failures", 0, 0)
		m.Unharmed(s)
	}
}

// leaving starts the model of replicas whose pods are deleted.
func leaving(s Situation) (m Model, ok bool) {
	m, ok = ofWorkload(s, 3*time.Second)
	if s.Cluster.Unknown == "" {
		m.Time("endpoint_removal", Between(0, report(s)))
		// The period counts from the end of the last sync, and a sync takes time itself.
		m.Time("propagation", Between(0, s.Cluster.ProxySync+500*time.Millisecond))
	}
	return m, ok
}

// Departure returns the model of some replicas that are told to stop.
func Departure(s Situation, n int) Model {
	m, ok := leaving(s)
	switch {
	case !ok:
	case s.Held() && !s.Datagrams:
		m.heldThroughExits(s, n, 1)
		m.reconnects(s, n, rerouted(s)-s.Workload.PreStop)
	case m.spared(s, n):
		m.Time("outage", Between(0, rerouted(s)))
		m.pause(s)
	}
	return m
}

// Vanishing returns the model of a replica that stops at once, and says nothing.
func Vanishing(s Situation) Model {
	s.Workload.PreStop = 0
	m, ok := leaving(s)
	m.outlastKeepAlive(s)
	switch {
	case !ok:
	case s.Held():
		m.heldThroughVanishing(s)
	case m.spared(s, 1):
		m.Time("outage", Between(0, rerouted(s)))
	}
	return m
}

// Rollout returns the model of replicas that stop one by one, each after its successor is ready.
func Rollout(s Situation) Model {
	m, ok := ofWorkload(s, time.Duration(1+s.Workload.Replicas)*time.Second)
	m.Longest += time.Duration(s.Workload.Replicas) * (10*time.Second + s.Workload.Readiness.Period)
	switch {
	case !ok:
	case s.Held() && !s.Datagrams:
		m.heldThroughExits(s, s.Workload.Replicas, s.Persistent)
		if m.anyReplica(s, 0) && s.Workload.PreStop >= rerouted(s) {
			m.cutOnce(s)
			m.Unpredicted("a connection may end with one old replica after another, which makes one episode", "outage")
		}
	case m.spared(s, 0):
		m.pause(s)
	}
	return m
}

// OtherRollout returns the model of a rollout of any pods, which may be the load balancer's.
func OtherRollout(s Situation) Model {
	s.Workload = Workload{}
	m, timers := Rollout(s), Unexplained(s, "")
	m.LastAtLeast(timers.Shortest)
	m.unmoved("the pods may be the load balancer's")
	m.silent = timers.silent
	m.LongestHeal = max(m.LongestHeal, timers.LongestHeal)
	return m
}

// Drain returns the model of a node whose replicas are evicted together.
func Drain(s Situation) Model {
	m, ok := ofWorkload(s, 5*time.Second)
	m.Longest += 30 * time.Second // for other pods' grace
	m.Removes = s.Replicas
	// Replicas spread evenly, so one node has all only if there is one of either.
	if ok && s.Spread && m.spared(s, 1) {
		m.pause(s)
	}
	return m
}

// Crash returns the model of a replica whose process ends.
func Crash(s Situation) Model {
	m, ok := ofWorkload(s, Restart)
	if !ok {
		return m
	}
	m.Count("restarts", 1, 1)
	// It is back after the restart, or else no endpoint by then.
	if gone := Restart + rerouted(s); s.Held() {
		m.heldThroughExits(s, 1, 1)
		m.reconnects(s, 1, gone)
	} else if m.spared(s, 1) {
		m.Time("outage", Between(0, gone))
	}
	return m
}

// FailedLiveness returns the model of a replica that the kubelet restarts.
func FailedLiveness(s Situation) Model {
	failing := s.Workload.Liveness.failing(false)
	m := Crash(s)
	m.Typical, m.Longest = m.Typical+failing.Median, m.Longest+failing.High
	return m
}

// Unready returns the model of a replica that fails requests and its readiness probe.
func Unready(s Situation) Model { return probed(s, s.Workload.Readiness.failing(false)) }

// Refusing returns the model of a replica that fails requests and both probes at once.
func Refusing(s Situation) Model { return bothProbed(s, false) }

// Hung returns the model of a replica that answers neither requests nor probes.
func Hung(s Situation) Model {
	m := bothProbed(s, true)
	m.silent = m.Longest
	if s.Held() && !s.Datagrams {
		m.outlastRestart(s)
	}
	return m
}

func bothProbed(s Situation, hangs bool) Model {
	unready, dead := s.Workload.Readiness.failing(hangs), s.Workload.Liveness.failing(hangs)
	m := probed(s, unready)
	if s.Workload.Replicas > 0 && dead.Low < unready.High {
		m.Withdraw("the liveness probe may restart the replica first")
	}
	return m
}

func probed(s Situation, failing Span) Model {
	removal := failing.Plus(Span{0, 0, report(s)})
	m, ok := ofWorkload(s, removal.Median)
	if m.Removes = true; !ok {
		m.Longest = time.Minute + removal.High + s.Cluster.ProxySync
		return m
	}
	m.Longest = removal.High + s.Cluster.ProxySync + s.Client.Timeout
	if s.Hold > 0 && s.Hold < removal.High+s.Cluster.ProxySync {
		m.Unmodelled = "hold may end the fault before the probe has failed"
		return m
	}
	m.Time("endpoint_removal", removal)
	switch down := removal.Plus(Span{0, 0, s.Cluster.ProxySync}); {
	case s.Held() && s.Datagrams: // kube-proxy deletes the flow's NAT entry with the endpoint
		if m.anyReplica(s, 1) {
			m.Down(blurred(s, down))
			m.Unpredicted("it depends on whether the replica refuses requests or ignores them", "connection_stall")
		}
	case m.spared(s, 1):
		m.Time("outage", partial(s, 1, s.Workload.Replicas, down))
	}
	return m
}

// Starved returns the model of a replica that lacks CPU.
func Starved(s Situation) Model {
	m, _ := ofWorkload(s, 0)
	m.Unmodelled = "it depends on how much work a request is"
	return m
}
