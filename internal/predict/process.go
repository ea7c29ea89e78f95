package predict

import "time"

// Role is what a process does for the clients.
type Role int

// The roles. The zero Role is that of a process that the models do not know.
const (
	Announcer Role = iota + 1
	Kubelet
	Runtime
	API
)

// Stall returns the model of an API server that answers nobody.
func Stall(s Situation) Model {
	m := Unexplained(s, "the cell has no VIP")
	if s.Balancer != nil {
		m = s.Balancer.Stall(s)
	}
	m.LongestHeal += newController(s)
	return m
}

// RidesOut returns the length up to which a stall of the API server leaves a load balancer's VIP in place. It is zero if
// no timer of the load balancer decides that.
func RidesOut(b Balancer) time.Duration {
	return b.Stall(Situation{Hold: time.Nanosecond, OfAPI: true}).RidesOut
}

// newController is the time until a controller manager works again: one gives up after 10 s, and its successor waits
// for the Lease.
func newController(s Situation) time.Duration { return 25*time.Second + s.Cluster.ControllerLease }

// Freeze returns the model of a process that is stopped.
func Freeze(s Situation, role Role) Model {
	m := Unexplained(s, "there is none for this process")
	switch {
	case role == Announcer:
		return s.Balancer.Freeze(s)
	case role == API && !s.Quorum:
		return Stall(s)
	case role == Runtime:
		m.outlastLastReplica(s)
	case role == Kubelet:
		m.Unmodelled = "a kubelet has no part in the election"
		m.unmoved(m.Unmodelled)
		if m.loseNodes(s, true) {
			m.unnoticed(s)
		}
	}
	return m
}

// Kill returns the model of a process that ends and is started again.
func Kill(s Situation, role Role, gracefully bool) Model {
	if role == Announcer {
		return s.Balancer.Kill(s, gracefully)
	}
	m := Unexplained(s, "there is none for this process")
	m.LongestHeal += LongestStop + newController(s)
	return m
}

// Container returns the model of a container that ends or is stopped. It may be a replica's, or the control plane's.
func Container(s Situation) Model {
	m := Kill(s, 0, false)
	s.Workload = Workload{}
	unknown, _ := ofWorkload(s, 0)
	m.Longest, m.LongestHeal = max(m.Longest, unknown.Longest), max(m.LongestHeal, unknown.LongestHeal)
	return m
}
