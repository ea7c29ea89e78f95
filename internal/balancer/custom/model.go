package custom

import (
	"cmp"
	"time"

	"vlab/internal/bgp"
	"vlab/internal/election"
	"vlab/internal/predict"
)

const (
	// typicalTakeover is a guess, which only the plan's estimate uses.
	typicalTakeover = 4 * time.Second
	// longestReconnect is as long as BIRD waits after repeated errors, unless it is told otherwise.
	longestReconnect = 5 * time.Minute
)

func (a Announcer) model() predict.Balancer {
	switch {
	case a.Lease != nil:
		return a.Lease.elector()
	case a.BGP == nil:
		return untimed{a.LongestTakeover, 2 * a.LongestTakeover, "without a lease, vlab does not know the announcer's timers"}
	case a.BGP.Hold == 0 && a.BGP.BFD == 0:
		return untimed{bgp.RouterHold, bgp.RouterHold + longestReconnect, "without hold_time or bfd, vlab does not know the session's timers"}
	}
	return session{a.sessionTimers()}
}

// sessionTimers takes the longest for those that are not known.
func (a Announcer) sessionTimers() bgp.Timers {
	t := *a.BGP
	t.Hold, t.Reconnect = cmp.Or(t.Hold, bgp.RouterHold), longestReconnect
	return t
}

// Failover implements [predict.Balancer].
func (a Announcer) Failover(s predict.Situation) predict.Failover { return a.model().Failover(s) }

// Partition implements [predict.Balancer].
func (a Announcer) Partition(s predict.Situation) predict.Model { return a.model().Partition(s) }

// Stall implements [predict.Balancer].
func (a Announcer) Stall(s predict.Situation) predict.Model { return a.model().Stall(s) }

// Freeze implements [predict.Balancer].
func (a Announcer) Freeze(s predict.Situation) predict.Model { return a.model().Freeze(s) }

// Kill implements [predict.Balancer].
func (a Announcer) Kill(s predict.Situation, gracefully bool) predict.Model {
	return a.model().Kill(s, gracefully)
}

// untimed gives only limits. A fault that must move the VIP lasts until it has, and any other for the longest takeover.
type untimed struct {
	takeover, heal time.Duration
	why            string
}

func (u untimed) Failover(predict.Situation) predict.Failover {
	typical := min(typicalTakeover, u.takeover)
	return predict.Failover{Takeover: predict.Span{Median: typical, High: u.takeover}, AfterThaw: typical, AfterLinkUp: typical, LongestHeal: u.heal}
}

func (u untimed) Partition(s predict.Situation) predict.Model { return predict.Unexplained(s, u.why) }
func (u untimed) Stall(s predict.Situation) predict.Model     { return predict.Unexplained(s, u.why) }
func (u untimed) Freeze(s predict.Situation) predict.Model    { return predict.Unexplained(s, u.why) }
func (u untimed) Kill(s predict.Situation, _ bool) predict.Model {
	return predict.Unexplained(s, u.why)
}

// session is the model of a speaker whose back-off is not known.
type session struct{ bgp.Timers }

func (m session) Failover(s predict.Situation) predict.Failover {
	f := m.Timers.Failover(s)
	f.AfterThaw, f.AfterLinkUp = typicalTakeover, typicalTakeover
	return f
}

// elector is the model of a program of which only the election is known.
type elector struct{ election.Model }

func (l Lease) elector() elector {
	return elector{election.Model{
		Timers: l.Timers, AnyAPIServer: true, Tick: l.ARP, Repeat: l.ARP,
		// It may try to release the Lease, for as long again.
		Unanswered: predict.Between(l.Renew, l.Refused().High+l.Renew),
	}}
}

func (m elector) Freeze(s predict.Situation) predict.Model {
	frozen := m.Model.Freeze(s)
	if delete(frozen.Bands, "unclaimed"); frozen.Bands != nil {
		frozen.Unmodelled = "it depends on whether the announcer or the kernel answers for the address"
	}
	return frozen
}

func (elector) Kill(s predict.Situation, _ bool) predict.Model {
	return predict.Unexplained(s, "it depends on how the announcer ends and starts")
}
