package predict

import "time"

// sync is kube-proxy's minimum sync period, within which a node's rules follow the endpoints.
const sync = time.Second

// lostNode is the time until Kubernetes gives up on a silent node. It counts a grace period of 50 s
// from a heartbeat up to 10.4 s old, and checks every 5 s.
func lostNode() span {
	return span{39600 * time.Millisecond, 47500 * time.Millisecond, 55400 * time.Millisecond}
}

// loseNodes adds what follows when the fault's nodes stop their heartbeats, and perhaps their service.
func (m *Model) loseNodes(s Situation, serveOn bool) {
	// Under the policy Local the replicas' traffic leaves with the VIP, so nobody waits for Kubernetes.
	if s.Timers != nil && (!s.Replicas || s.Local) {
		return
	}
	lost := lostNode()
	if s.Timers == nil {
		m.Shortest = 0
	}
	m.Removes, m.LongestHeal = s.Replicas, max(m.LongestHeal, 30*time.Second)
	m.Typical, m.Longest = max(m.Typical, lost.median), max(m.Longest, lost.high+sync)
	if !s.Replicas || s.ControlPlane {
		m.lastAtLeast(m.Longest)
	}
	switch {
	case s.ControlPlane:
		m.Unmodelled = "the fault takes a control plane"
		return
	case s.Hold > 0 && s.Hold < lost.high+sync:
		if s.Timers == nil || m.Bands != nil { // or else the VIP's model has given its reason
			m.Unmodelled = "Kubernetes may wait 55.4s for a silent node, and hold ends the fault before that"
		}
		return
	}
	m.time("node_not_ready", lost)
	m.TypicalHeal = max(m.TypicalHeal, 15*time.Second) // until its kubelet reports again
	if !s.Replicas {
		return
	}
	m.time("endpoint_removal", lost)
	if !serveOn && s.Timers == nil && s.Spread && m.spared(s, 1) {
		m.time("outage", shared(s, lost.plus(span{0, 0, sync})))
	}
}

// Killer returns the model of workers that reboot at random.
func Killer(s Situation) Model {
	m := unexplained(s, "it depends on which nodes chance takes")
	m.TypicalHeal, m.LongestHeal = 15*time.Second, m.LongestHeal+2*time.Minute
	return m
}

// Upgrade returns the model of a cluster whose nodes are upgraded in turn.
func Upgrade(s Situation, nodes int) Model {
	m := unexplained(s, "there is none for an upgrade")
	m.Typical = 4*time.Minute + time.Duration(nodes)*25*time.Second
	m.Longest, m.LongestHeal = time.Duration(nodes+1)*10*time.Minute, m.LongestHeal+2*time.Minute
	return m
}
