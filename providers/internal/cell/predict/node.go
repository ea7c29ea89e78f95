package predict

import "time"

// sync is kube-proxy's minimum sync period, within which a node's rules follow the endpoints.
const sync = time.Second

// lostNode is the time until Kubernetes gives up on a silent node. It counts a grace period of 50 s
// from a heartbeat up to 10.4 s old, and checks every 5 s.
func lostNode() span {
	return span{39600 * time.Millisecond, 47500 * time.Millisecond, 55400 * time.Millisecond}
}

// loseNodes adds what follows when the fault's nodes stop their heartbeats.
func (m *Model) loseNodes(s Situation) {
	// Under the policy Local the VIP leaves with the replicas' traffic, so nobody waits for Kubernetes.
	if s.Timers != nil && (!s.Replicas || s.Local) {
		return
	}
	lost := lostNode()
	m.Removes = s.Replicas
	m.Typical, m.Longest = max(m.Typical, lost.median), max(m.Longest, lost.high+sync)
	if !s.Replicas || s.ControlPlane {
		m.lastAtLeast(m.Longest)
	}
}
