// Package bgp has what all load balancers share that advertise the VIP to a router: the model of the session's timers,
// and a driver that follows the router's route.
package bgp

import (
	"time"

	"vlab/internal/predict"
)

const (
	// RouterHold is the hold time that the router offers. A session has the lower of the two sides'.
	RouterHold = 240 * time.Second
	// BFDMultiplier is how many BFD packets may be missed, unless a speaker says otherwise.
	BFDMultiplier = 3
)

// Timers are those of a node's session with the router. They implement [predict.Balancer].
type Timers struct {
	Hold, Keepalive time.Duration
	// BFD is the interval of the node's packets, or zero without BFD. The router may miss Multiplier of them.
	BFD        time.Duration
	Multiplier int
	// Reconnect is the longest that a speaker waits before it opens a lost session anew.
	Reconnect time.Duration
}

// Detection is how long the router takes to drop a node that has fallen silent. The count began with the last packet.
func (t Timers) Detection() predict.Span {
	hold := min(t.Hold, RouterHold)
	byHold := before(hold, t.Keepalive)
	if t.BFD == 0 {
		return byHold
	}
	switch byBFD := before(time.Duration(t.Multiplier)*t.BFD, t.BFD); {
	case byBFD.High <= byHold.Low:
		return byBFD
	case byHold.High <= byBFD.Low:
		return byHold
	default:
		return predict.Between(min(byHold.Low, byBFD.Low), min(byHold.High, byBFD.High))
	}
}

// before is what is left of a timer that packets at some interval restart.
func before(timer, interval time.Duration) predict.Span {
	return predict.Span{Low: timer - interval, Median: timer - interval/2, High: timer}
}

// Period is a time in which a fault meets every phase of the timer that detects it.
func (t Timers) Period() time.Duration {
	d := t.Detection()
	return d.High - d.Low
}

// Failover implements [predict.Balancer]. The other nodes advertise already, so there is nothing to claim or to announce.
func (t Timers) Failover(predict.Situation) predict.Failover {
	return predict.Failover{
		Takeover: t.Detection(), AfterThaw: t.Reconnect / 2, AfterLinkUp: t.Reconnect / 2,
		// The speaker may notice the loss of its session only by its own hold timer.
		LongestHeal: min(t.Hold, RouterHold) + t.Reconnect,
	}
}

// Partition implements [predict.Balancer].
func (Timers) Partition(s predict.Situation) predict.Model {
	return predict.Unexplained(s, "it depends on whether a speaker without the API server keeps its routes")
}

// Stall implements [predict.Balancer].
func (t Timers) Stall(s predict.Situation) predict.Model { return t.Partition(s) }

// Freeze implements [predict.Balancer], for a speaker whose probes are not known.
func (t Timers) Freeze(s predict.Situation) predict.Model {
	// With Kubernetes' defaults, the third failure of a liveness probe comes this long after the first.
	const liveness = 20 * time.Second
	if t.Detection().High > liveness {
		return predict.Unexplained(s, "a liveness probe may end the speaker first")
	}
	return t.Hang(s)
}

// Hang returns the model of a speaker that stays frozen. Its node forwards until the router drops it.
func (t Timers) Hang(s predict.Situation) predict.Model {
	s.ControlPlane = false // etcd runs on
	m, ok := predict.Moving(s, t.Detection())
	if ok {
		m.Time("unclaimed", predict.Span{})
		m.Unmodelled = "a new route sends open connections to other nodes"
	}
	return m
}

// Kill implements [predict.Balancer].
func (Timers) Kill(s predict.Situation, _ bool) predict.Model {
	return predict.Unexplained(s, "the route goes at once, and comes back with the speaker")
}
