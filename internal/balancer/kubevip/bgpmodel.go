package kubevip

import (
	"time"

	"vlab/internal/bgp"
	"vlab/internal/election"
	"vlab/internal/predict"
)

// ecmp is the model under BGP without an election.
type ecmp struct{ bgp.Timers }

// Handover returns the model of a speaker that closes its session. Its node still forwards what reaches it.
func (e ecmp) Handover(s predict.Situation) predict.Model {
	m := predict.Model{
		Unmodelled:  "the route goes at once, and a new one sends open connections to other nodes",
		Longest:     predict.LongestStop, // v0.8.9 keeps its session until the kubelet kills it
		TypicalHeal: predict.Restart, LongestHeal: e.Reconnect,
	}
	if m.Moves = s.Holder && s.Candidates > 0; m.Moves {
		m.Time("unclaimed", predict.Span{})
	}
	return m
}

// Kill implements [predict.Balancer]. Nothing is left to a timer, for the kernel closes the session.
func (e ecmp) Kill(s predict.Situation, gracefully bool) predict.Model {
	m := e.Timers.Kill(s, gracefully)
	m.LongestHeal += predict.Restart
	return m
}

// elected is the model under BGP where only the Lease's holder advertises. The successor's route comes with the Lease,
// and the old holder's goes by the session's timers.
type elected struct {
	lease   Timers
	session bgp.Timers
}

func (e elected) Failover(s predict.Situation) predict.Failover {
	byLease, bySession := e.lease.elector().Failover(s), e.session.Failover(s)
	advertised := byLease.Takeover.Plus(predict.Span{High: election.Claim})
	return predict.Failover{
		Takeover: advertised.OrLater(bySession.Takeover), Advertised: advertised,
		AfterThaw: byLease.Thaw.High, AfterLinkUp: byLease.AfterLinkUp, LongestHeal: byLease.LongestHeal + bySession.LongestHeal,
	}
}

// outlasting turns a model of the election into one without bands, which lasts until the routes have followed.
func (e elected) outlasting(s predict.Situation, m predict.Model, why string) predict.Model {
	f := e.Failover(s)
	m.Withdraw(why)
	m.Longest, m.LongestHeal = max(m.Longest, f.Takeover.High), f.LongestHeal
	return m
}

const routeOutlivesLease = "the old holder keeps its route until it gives up, and clients have none until the next one has won"

func (e elected) Partition(s predict.Situation) predict.Model {
	return e.outlasting(s, e.lease.Partition(s), routeOutlivesLease)
}

func (e elected) Theft(s predict.Situation) predict.Model {
	return e.outlasting(s, e.lease.Theft(s), routeOutlivesLease)
}

func (e elected) Deletion(s predict.Situation) predict.Model {
	return e.outlasting(s, e.lease.Deletion(s), "whether the Lease moves is a race")
}

func (e elected) Stall(s predict.Situation) predict.Model { return e.lease.Stall(s) }

func (e elected) Freeze(s predict.Situation) predict.Model {
	s.ControlPlane = false // etcd runs on
	m, ok := predict.Moving(s, e.Failover(s).Takeover)
	if ok {
		m.Unmodelled = "clients have no route only if the session ends before the Lease does"
	}
	return m
}

func (e elected) Kill(s predict.Situation, _ bool) predict.Model {
	m := predict.Unexplained(s, "the route goes at once, and comes back with the restarted holder's session or with a successor")
	m.Longest = max(m.Longest, predict.Restart+e.session.Reconnect)
	return m
}

// Handover has clients fail, unlike under ARP: the route goes with the Lease, so nothing reaches the old holder's kube-proxy.
func (e elected) Handover(s predict.Situation) predict.Model {
	s.ControlPlane, s.Replicas = false, false
	advertised := e.lease.elector().OnePoll(s.Candidates).Plus(predict.Span{High: election.Claim})
	m, ok := predict.Moving(s, advertised)
	if m.TypicalHeal = 2 * time.Second; ok {
		m.Count("holder_changes", 1, 1)
		m.Unmodelled = "the route may go before or after the Lease, and clients have none until the next holder has won"
	}
	return m
}
