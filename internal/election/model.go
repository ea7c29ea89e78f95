package election

import (
	"time"

	"vlab/internal/predict"
)

// Model is that of a program which has the VIP while it leads.
type Model struct {
	Timers
	// AnyAPIServer is set unless each pod asks the API server on its own node.
	AnyAPIServer bool
	// Tick is the longest that a new holder waits with its first announcement, and Repeat the pause until the next.
	Tick, Repeat time.Duration
	// Unanswered is when a holder gives up whose requests vanish. Its release must time out too.
	Unanswered predict.Span
}

// Expiry is the takeover from a holder that stops renewing. Its last renewal is up to R old by then.
func (e Model) Expiry(s predict.Situation) predict.Span {
	takeover := predict.Span{Low: e.Lease - e.Retry, Median: e.Lease - e.Retry/2, High: e.Lease}.Plus(e.TwoPolls(s.Candidates))
	if s.ControlPlane {
		// Requests wait while etcd has no leader: up to two election time-outs, and the repeat of a read.
		takeover.High += 2*s.Cluster.EtcdElection + time.Second
		if e.AnyAPIServer { // all candidates may be talking to the one that is lost
			takeover.High += DeadConnection
		}
	}
	return takeover
}

// announcement is the time from a takeover until clients use the new holder.
func (e Model) announcement() predict.Span {
	return predict.Span{Median: e.Tick / 2, High: e.Tick + Claim}
}

// Failover gives the stages that follow when the holder falls silent.
func (e Model) Failover(s predict.Situation) predict.Failover {
	return predict.Failover{
		Takeover: e.Expiry(s), Claim: predict.Span{High: Claim}, Announce: e.announcement(), Repeat: e.Repeat,
		// The old holder leads on until its renewal times out, and its release may time out too.
		Thaw: predict.Between(e.Renew, e.Unanswered.High), AfterThaw: e.Renew + e.Retry/2,
		AfterLinkUp: 10 * time.Second, // the program has ended twice, and the kubelet backs off
		// An old holder that leads on and then blanks the Lease costs one more election.
		LongestHeal: 2*e.Renew + e.Retry + e.Expiry(s).High + e.Repeat,
	}
}

// Partition returns the model of nodes that lose the API server.
func (e Model) Partition(s predict.Situation) predict.Model {
	takeover, givesUp := e.Expiry(s), e.Unanswered
	m, ok := predict.Moving(s, takeover)
	if !ok {
		return m
	}
	m.LastAtLeast(givesUp.High)
	if s.Hold == 0 || s.Hold >= givesUp.High {
		m.Time("double_claim", overlap(givesUp, takeover))
	}
	m.Time("unclaimed", vacancy(givesUp, takeover))
	// The replicas that Kubernetes gives up on serve on, which helps only while others are left.
	if !s.Replicas || s.Local || s.Spread || s.Workload.Replicas == 0 || s.Hold > 0 && s.Hold < predict.LostNode(s).Low {
		contested := overlap(givesUp, takeover).High
		m.Forwarded(s, contested)
		m.Breaks(s, contested)
	} else {
		m.Unmodelled = "no replica is left"
	}
	return m
}

// resume is allowed for a stall to last longer than its hold, and for the API server to answer what has been waiting.
const resume = 250 * time.Millisecond

// patience is how long the API server may be silent before a timer can run out. The holder's deadline starts with the
// silence at the earliest, and a candidate's count R before.
func (t Timers) patience() time.Duration { return min(t.Renew, t.Lease-t.Retry) }

// RidesOut reports whether a stall of the API server ends before any timer does.
func (t Timers) RidesOut(s predict.Situation) bool {
	return s.Hold > 0 && s.Hold+resume <= t.patience()
}

// Stall returns the model of an API server that answers nobody.
func (e Model) Stall(s predict.Situation) predict.Model {
	if !e.RidesOut(s) {
		m := predict.Unexplained(s, "the stall outlasts the timers, and then it is a race who wins the Lease")
		m.Harms = e.stallHarms(s.Hold)
		return m
	}
	m := predict.Unexplained(s, "the timers ride the stall out")
	m.RidesOut = e.patience()
	m.Count("holder_changes", 0, 0)
	m.Time("double_claim", predict.Span{})
	m.Time("unclaimed", predict.Span{})
	switch {
	case s.OfAPI:
	case s.Hold >= predict.LostNode(s).Low:
		m.Unmodelled = "the stall may outlast the node grace period"
	default:
		m.Unharmed(s)
	}
	return m
}

// stallHarms returns what a stall costs if a renewal begins just after it has. When the stall equals the renew deadline,
// few runs meet that phase.
func (e Model) stallHarms(stall time.Duration) []string {
	switch releases := e.Unanswered.Low > e.Renew; {
	case stall < e.Renew:
		return nil
	case releases && stall < e.Unanswered.High: // its release gets through, so whoever leads next begins a new term
		return []string{"unclaimed", "holder_changes"}
	}
	return []string{"unclaimed"}
}

// Freeze returns the model of a stopped holder whose kernel answers for the address.
func (e Model) Freeze(s predict.Situation) predict.Model {
	s.ControlPlane = false // etcd runs on
	m, ok := predict.Moving(s, e.Expiry(s))
	m.TypicalHeal = e.Renew
	if ok {
		m.Time("unclaimed", predict.Span{})
		m.Unmodelled = "the old holder has the address for as long as it is frozen"
		m.Breaks(s, e.Unanswered.High)
	}
	return m
}

// Handover returns the model of a holder that lets go of the Lease.
func (e Model) Handover(s predict.Situation) predict.Model {
	// Nothing happens to the node, or to etcd on it.
	s.ControlPlane, s.Replicas = false, false
	takeover := e.OnePoll(s.Candidates)
	m, ok := predict.Moving(s, takeover)
	m.TypicalHeal = 2 * time.Second
	if !ok {
		return m
	}
	m.Count("holder_changes", 1, 1)
	m.Time("unclaimed", takeover.Plus(predict.Span{High: Claim}))
	m.Forwarded(s, 0)
	if s.OfAPI && m.Follows(s) {
		m.Unanswered(s, takeover.Plus(e.announcement()))
	}
	m.Breaks(s, 0)
	return m
}

// Deletion returns the model of a Lease that is deleted. The holder makes it anew within R, unless a
// candidate looks first. Then the holder is refused until it gives up.
func (e Model) Deletion(s predict.Situation) predict.Model {
	m := predict.Model{LongestHeal: e.Failover(s).LongestHeal, Unmodelled: "whether the Lease moves is a race"}
	m.LastAtLeast(e.Refused().High + e.Repeat)
	m.Count("holder_changes", 0, min(s.Candidates, 1))
	m.Time("double_claim", predict.Between(0, e.Refused().High))
	m.Time("unclaimed", predict.Span{})
	return m
}

// Theft returns the model of a Lease that is given to nobody. It is as fresh as a renewal, and the
// holder is refused until it gives up.
func (e Model) Theft(s predict.Situation) predict.Model {
	s.Holder, s.Hold = true, 0 // no undo gives the Lease back
	takeover := predict.Exactly(e.Lease).Plus(e.TwoPolls(s.Candidates))
	m, ok := predict.Moving(s, takeover)
	if !ok {
		return m
	}
	// The old holder starts its own count when it has given up, and can be in time for an unlucky candidate.
	if e.Refused().Low+e.Lease < takeover.High {
		m.Moves = false
		m.LastAtLeast(m.Longest)
	}
	m.Count("holder_changes", 0, 1)
	m.Time("double_claim", overlap(e.Refused(), takeover))
	m.Time("unclaimed", vacancy(e.Refused(), takeover))
	contested := overlap(e.Refused(), takeover).High
	m.Forwarded(s, contested)
	m.Breaks(s, contested)
	return m
}

// overlap is how long after the takeover the old holder still has the address.
func overlap(givesUp, takeover predict.Span) predict.Span {
	return predict.Between(givesUp.Low-takeover.High, givesUp.High-takeover.Low)
}

// vacancy is how long after the old holder has given up the new one still lacks the address.
func vacancy(givesUp, takeover predict.Span) predict.Span {
	return predict.Between(takeover.Low-givesUp.High, takeover.High+Claim-givesUp.Low)
}
