package run_test

import (
	"context"
	"errors"
	"slices"
	"time"

	"vlab/internal/agent"
	"vlab/internal/balancer"
	"vlab/internal/monitor"
	"vlab/internal/predict"
	"vlab/internal/record"
	"vlab/internal/wait"
)

const (
	// tick is the time between two requests, and lease how long a silent owner keeps the VIP.
	tick, lease = 100 * time.Millisecond, 2 * time.Second
)

// election gives the VIP to the first node that reaches the API server, once the owner has not for a lease.
type election struct {
	owner          string
	renewed, moved agent.Time
}

// serve runs the election and the client.
func (w *world) serve(ctx context.Context) {
	for last := ""; wait.Sleep(ctx, tick) == nil; {
		var (
			owner   string
			outcome = agent.OK
		)
		w.locked(func() {
			if owner = w.elect(); w.nodes[owner].cutOff() {
				outcome = agent.Timeout
			}
		})
		if owner != last {
			for _, node := range w.e.VIP.Nodes {
				w.monitor.See(node, agent.Message{At: w.now(), Claim: &agent.Claim{MAC: node, Present: node == owner}})
			}
			w.monitor.See(monitor.Outside, agent.Message{At: w.now(), ARP: &agent.ARP{MAC: owner}})
			w.monitor.Note(record.Event{Lease: &owner})
			last = owner
		}
		for _, client := range w.e.EachClient() {
			request := agent.Request{Outcome: outcome}
			if client.Keeps() && agent.Time(w.connected.Load()) < w.routable {
				request.Outcome = agent.Timeout
			}
			w.monitor.See(client.Name, agent.Message{At: w.now(), Request: &request})
		}
	}
}

func (w *world) elect() string {
	alive := func(node string) bool { return w.nodes[node].reachesAPI() }
	switch next := slices.IndexFunc(w.e.VIP.Nodes, alive); {
	case alive(w.vip.owner):
		w.vip.renewed = w.now()
	case next >= 0 && w.now().Sub(w.vip.renewed) >= lease:
		w.vip = election{w.e.VIP.Nodes[next], w.now(), w.now()}
	}
	return w.vip.owner
}

// model is the election's part in the models. It has only what the faults of these tests ask for.
type model struct{ balancer.Balancer }

func (model) Failover(predict.Situation) predict.Failover {
	return predict.Failover{Takeover: predict.Exactly(lease), LongestHeal: lease}
}

func (model) Partition(s predict.Situation) predict.Model {
	m, _ := predict.Moving(s, predict.Exactly(lease))
	return m
}

func (model) Stall(predict.Situation) predict.Model { return predict.Model{} }

// driver implements [balancer.Driver].
type driver struct{ *world }

func (d driver) election() (e election) {
	d.locked(func() { e = d.vip })
	return e
}

func (d driver) Reset(ctx context.Context, _ *record.Run, atRest func(agent.Time) error) error {
	return wait.Until(ctx, time.Minute, "rest", func() error { return atRest(0) })
}

func (d driver) Record()                     { d.monitor.Note(record.Event{Lease: new(d.election().owner)}) }
func (d driver) Owners() []string            { return []string{d.election().owner} }
func (d driver) Moved(since agent.Time) bool { return d.election().moved > since }

func (d driver) Reachable(unreachable []string) error {
	if slices.Contains(unreachable, d.election().owner) {
		return errors.New("the owner is cut off")
	}
	return nil
}

func (d driver) Settled(since time.Time) error {
	if since.IsZero() {
		return nil
	}
	return d.unsettled
}

func (driver) CheckFailover(context.Context, *record.Run) error { return nil }
func (driver) Close(context.Context) error                      { return nil }
