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
	m := unexplained(s, "the cell has no VIP")
	// The controller manager gives up after 10 s, and its successor waits for the Lease.
	m.LongestHeal += 25*time.Second + s.Cluster.ControllerLease
	if s.Timers == nil {
		return m
	}
	// The holder's deadline starts with the fault at the earliest, and a candidate's count R before.
	if t := *s.Timers; s.Hold == 0 || s.Hold >= min(t.Renew, t.Lease-t.Retry) {
		m.Unmodelled = "the stall outlasts the timers, and then it is a race who wins the Lease"
		return m
	}
	m.count("holder_changes", 0, 0)
	m.time("double_claim", span{})
	m.time("unclaimed", span{})
	switch {
	case s.OfAPI:
		m.Unmodelled = "the timers ride the stall out"
	case s.Hold >= lostNode(s).low:
		m.Unmodelled = "the stall may outlast the node grace period"
	default:
		m.Unmodelled = "the timers ride the stall out"
		m.unharmed()
	}
	return m
}

// Freeze returns the model of a process that is stopped.
func Freeze(s Situation, role Role) Model {
	switch {
	case role == API && !s.Quorum:
		return Stall(s)
	case role == Kubelet:
		m := unexplained(s, "a kubelet has no part in the election")
		if m.loseNodes(s, true) {
			m.unnoticed(s)
		}
		return m
	case role != Announcer:
		m := unexplained(s, "there is none for this process")
		if role == Runtime {
			m.outlastLastReplica(s)
		}
		return m
	}
	s.ControlPlane = false // etcd runs on
	m, ok := moving(s, expiry)
	if m.TypicalHeal = s.Timers.Renew; ok {
		m.time("unclaimed", span{})
		m.Unmodelled = "the old holder has the address for as long as it is frozen"
	}
	return m
}

// Kill returns the model of a process that ends and is started again.
func Kill(s Situation, role Role, gracefully bool) Model {
	if role != Announcer {
		m := unexplained(s, "there is none for this process")
		m.LongestHeal += LongestStop + 25*time.Second + s.Cluster.ControllerLease
		return m
	}
	t := *s.Timers
	switch {
	case gracefully && s.Holder:
		return unexplained(s, "it is a race whether a candidate or the restarted holder takes the released Lease")
	case s.Holder && t.Lease-t.Retry < restart:
		return unexplained(s, "the Lease may run out before kube-vip has restarted")
	}
	m := unexplained(s, "a kube-vip that restarts in time resumes its own Lease")
	m.count("holder_changes", 0, 0)
	m.time("double_claim", span{})
	if !s.OfAPI {
		m.unharmed()
	}
	return m
}
