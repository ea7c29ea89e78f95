package predict

import (
	"time"

	"vlab/internal/agent"
)

// Delayed returns the model of a replica whose packets arrive late. A request waits for one of them,
// and for one more if it opens a connection.
func Delayed(s Situation, delay, jitter time.Duration) Model {
	m, ok := ofWorkload(s, 0)
	late := Between(delay-jitter, delay+jitter+work)
	if !s.Datagrams {
		late = late.Plus(Between(delay-jitter, delay+jitter))
	}
	switch w := s.Workload; {
	case !ok || !m.spared(s, 0):
	case s.Client.Protocol != agent.HTTP && !s.Datagrams:
		m.Unmodelled = "the round trips are counted only for plain HTTP/1.1 and for datagrams"
	case late.High >= min(s.Client.Timeout, w.Readiness.Timeout, w.Liveness.Timeout):
		m.Unmodelled = "the delay makes requests or probes time out"
	default:
		m.Count("failures", 0, 0)
		// The delayed requests must be well over one in a hundred.
		if w.Replicas <= 10 {
			m.Time("latency_p99", late)
		}
	}
	return m
}

// SlowNode returns the model of a node whose packets leave late.
func SlowNode(s Situation) Model { return Unexplained(s, "there is none for a slow node") }

// NoDNS returns the model of a cluster in which no name is resolved.
func NoDNS(s Situation) Model {
	m, _ := ofWorkload(s, 0)
	switch {
	case s.ByName && s.Client.Reuse == "":
		// The undo itself takes a moment on each node.
		m.Down(blurred(s, Between(s.Hold, s.Hold+500*time.Millisecond)))
	case s.Workload.Replicas > 0 && (!s.ByName || s.Held()):
		m.Count("failures", 0, 0)
		m.undisturbed(s)
	default:
		m.Unmodelled = "it depends on who looks a name up"
	}
	return m
}

// ServiceUpdate returns the model of a Service that changes, which every node's rules follow within a sync.
func ServiceUpdate(s Situation) Model {
	m := Unexplained(s, "it depends on the change, and on the load balancer")
	m.LastAtLeast(rerouted(s) + s.Client.Longest())
	m.LongestHeal += rerouted(s)
	return m
}

// Idle returns the model of connections that lie unused.
func Idle(s Situation) Model {
	m, ok := ofWorkload(s, 0)
	if ok {
		m.Count("failures", 0, 0)
		m.undisturbed(s)
	}
	return m
}
