package metallb

import (
	"context"
	"time"

	"vlab/internal/agent"
	"vlab/internal/balancer"
	"vlab/internal/bgp"
	"vlab/internal/predict"
	"vlab/internal/record"
)

const (
	// DefaultHold is the hold time of a peer that sets none.
	DefaultHold = 90 * time.Second
	// longestReconnect is an attempt that times out, and the longest pause after one.
	longestReconnect = 10*time.Second + 2*time.Minute
)

// NativeTimers returns those of a session for which the peer has some hold time. The speaker has no other setting.
func NativeTimers(hold time.Duration) bgp.Timers {
	hold = min(hold, bgp.RouterHold)
	return bgp.Timers{Hold: hold.Truncate(time.Second), Keepalive: hold / 3, Reconnect: longestReconnect}
}

// BGP is an install whose nodes all advertise the VIP to the router. It implements [balancer.Balancer].
type BGP struct {
	Install
	bgp.Timers
}

// VIP describes the install to an experiment.
func (b BGP) VIP() *balancer.VIP {
	vip := b.describe(b)
	vip.Routed, vip.ECMP, vip.Period = true, true, b.Period()
	return vip
}

// Failover implements [predict.Balancer]. The speaker dials as soon as it learns that its session is lost.
func (b BGP) Failover(s predict.Situation) predict.Failover {
	f := b.Timers.Failover(s)
	f.AfterThaw, f.AfterLinkUp = b.Keepalive, b.Hold
	return f
}

// Freeze implements [predict.Balancer].
func (b BGP) Freeze(s predict.Situation) predict.Model { return b.frozen(s, b.Hang(s)) }

// Open implements [balancer.Balancer].
func (b BGP) Open(_ context.Context, env balancer.Env) (balancer.Driver, error) {
	return routedDriver{&bgp.Driver{Env: env, Timers: b.Timers, Nodes: b.Nodes}, liveSpeakers{b.Install, env.Conn}}, nil
}

type routedDriver struct {
	*bgp.Driver
	speakers liveSpeakers
}

func (d routedDriver) Reset(ctx context.Context, run *record.Run, atRest func(since agent.Time) error) error {
	if err := d.speakers.clearBackOff(ctx); err != nil {
		return err
	}
	return d.Driver.Reset(ctx, run, atRest)
}
