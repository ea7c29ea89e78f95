package predict_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"vlab/internal/agent"
	"vlab/internal/balancer/kubevip"
	"vlab/internal/predict"
)

func held(x *predict.Situation)      { x.Client.Reuse = agent.Held }
func webSocket(x *predict.Situation) { x.Client.Protocol = agent.WebSocket }
func datagrams(x *predict.Situation) { x.Client.Protocol, x.Datagrams = agent.UDP, true }
func impatient(x *predict.Situation) { x.Client.KeepAlive.UserTimeout = 3500 * time.Millisecond }
func local(x *predict.Situation)     { x.Local = true }
func ownServer(x *predict.Situation) { x.Workload = served().Workload }
func notHolder(x *predict.Situation) { x.Holder = false }

func retrying(x *predict.Situation) { x.Client.Retries, x.Client.Backoff = 2, 100*time.Millisecond }

func all(edits ...func(*predict.Situation)) func(*predict.Situation) {
	return func(x *predict.Situation) {
		for _, edit := range edits {
			edit(x)
		}
	}
}

func from(base func() predict.Situation, edits ...func(*predict.Situation)) func() predict.Situation {
	return func() predict.Situation {
		x := base()
		all(edits...)(&x)
		return x
	}
}

func stalled(e ends, low, high float64) ends { return with(e, "connection_stall", low, high) }
func broken(e ends, low, high float64) ends  { return with(e, "connections_broken", low, high) }

var handover = ofKubeVIP(kubevip.Timers.Handover)

func TestHeldBehindAVIP(t *testing.T) {
	released := ends{"takeover": {0, 2.2}, "arp_move": {0, 3.7}, "unclaimed": {0, 2.7}, "holder_changes": {1, 1}}
	moved := ends{"takeover": {4, 9.4}, "arp_move": {4, 10.9}}
	vacant := with(moved, "unclaimed", 4, 9.9)
	noticed := with(with(ends{}, "node_not_ready", 39.6, 55.4), "endpoint_removal", 39.6, 55.4)
	both := with(with(vacant, "node_not_ready", 39.6, 55.4), "endpoint_removal", 39.6, 55.4)
	// A silence of 10.9 s may be followed by a pause of 11.15 s and an eighth.
	retransmitted := stalled(downFor(vacant, 3, 23.463), 4, 23.513)
	checkModels(t, from(stock, quick, ownServer, held), map[string]modelCase{
		"a handover":         {handover, asIs, broken(stalled(downFor(released, 0, 0.07), 0, 0.07), 3, 3), ""},
		"the user's Service": {handover, ownService, broken(stalled(downFor(released, 0, 1.02), 0, 1.02), 3, 3), ""},
		"a flow":             {handover, datagrams, stalled(downFor(released, 0, 0.02), 0, 0.07), ""},
		"clients on nodes":   {handover, func(x *predict.Situation) { x.OutsideClients = false }, released, "on nodes"},
		"another proxy":      {handover, unknownTimers, released, "a digest"},
		"too short a hold":   {handover, func(x *predict.Situation) { x.Hold = 3 * s }, stalled(downFor(released, 0, 0.07), 0, 0.07), ""},
		"the API server's": {
			handover, func(x *predict.Situation) { ownService(x); x.OfAPI = true },
			broken(stalled(downFor(released, 0, 8.163), 0, 9.163), 3, 3), "",
		},
		"a partition": {
			predict.Partition, asIs,
			broken(stalled(with(downFor(with(with(moved, "double_claim", 0, 3), "unclaimed", 0, 3.9), 0, 0.07), "outage", 0, 4.07), 0, 0.07), 3, 36), "",
		},
		"a theft that the holder may undo": {
			ofKubeVIP(kubevip.Timers.Theft), asIs,
			broken(stalled(downFor(ends{
				"takeover": {5, 9.4}, "arp_move": {5, 10.9}, "unclaimed": {1, 6.9}, "holder_changes": {0, 1}, "double_claim": {},
			}, 0, 0.07), 0, 0.07), 0, 3), "",
		},

		"a power cut":       {predict.PowerCut, asIs, broken(with(retransmitted, "double_claim", 0, 0), 3, 3), ""},
		"a thaw":            {predict.ZoneLoss, asIs, broken(with(retransmitted, "double_claim", 3, 7), 3, 60), ""},
		"local replicas":    {predict.LinkDown, all(withReplica, local), broken(retransmitted, 3, 60), ""},
		"a user timeout":    {predict.LinkDown, impatient, broken(stalled(downFor(vacant, 3, 11.92), 4, 11.97), 3, 60), ""},
		"a hold for a move": {predict.LinkDown, func(x *predict.Situation) { x.Hold = 15 * s }, broken(vacant, 3, 60), "hold may end"},
		"a silent flow":     {predict.LinkDown, datagrams, stalled(downFor(vacant, 4, 10.9), 4, 10.95), ""},
		"an isolated node":  {predict.Isolation, asIs, vacant, "can still announce"},
		"several hops":      {predict.LinkDown, func(x *predict.Situation) { x.NextHops, x.LostHops = 2, 1 }, with(moved, "unclaimed", 0, 0), "hash"},

		"a lost replica too": {predict.LinkDown, withReplica, broken(both, 3, 60), "may send a held connection to a lost replica"},
		// Ten attempts in a row may go to the lost one of two replicas.
		"and a user timeout":      {predict.LinkDown, all(withReplica, impatient), broken(stalled(downFor(both, 3, 22.12), 4, 22.17), 3, 60), ""},
		"and a flow":              {predict.LinkDown, all(withReplica, datagrams), stalled(downFor(both, 4, 56.4), 4, 56.45), ""},
		"only a lost replica":     {predict.LinkDown, all(withReplica, notHolder), noticed, "stays with a lost replica"},
		"which a client leaves":   {predict.LinkDown, all(withReplica, notHolder, impatient), broken(stalled(downFor(noticed, 2.5, 15.72), 3.5, 15.77), 1, 3), ""},
		"which a flow stays with": {predict.LinkDown, all(withReplica, notHolder, datagrams), stalled(downFor(noticed, 39.6, 56.4), 39.6, 56.45), ""},
		"which serves on":         {frozenKubelet, withReplica, broken(stalled(downFor(noticed, 0, 0), 0, 0.05), 0, 0), ""},
		"TCP's keep-alive rests": {
			predict.LinkDown, all(withReplica, notHolder, func(x *predict.Situation) { x.Client.KeepAlive.TCP = s }), noticed, "stays with a lost replica",
		},
	})
}

func TestHeldReplicas(t *testing.T) {
	leaves := func(x predict.Situation) predict.Model { return predict.Departure(x, 1) }
	removed := ends{"endpoint_removal": {0, 0.5}, "propagation": {0, 1.5}}
	misrouted := stalled(downFor(removed, 0, 2.52), 0, 2.57)
	pinging := func(x *predict.Situation) {
		x.Client.Protocol, x.Client.KeepAlive = agent.GRPC, agent.KeepAlive{HTTP2: 10 * s, HTTP2Timeout: 2 * s}
	}
	quiet := broken(stalled(ends{"failures": {}}, 0, 0.05), 0, 0)
	checkModels(t, from(served, held), map[string]modelCase{
		"a FIN may be orderly":    {leaves, asIs, broken(misrouted, 0, 3), ""},
		"but not for a WebSocket": {leaves, webSocket, broken(misrouted, 1, 3), ""},
		"after a pause":           {leaves, paused, broken(stalled(downFor(removed, 0, 0.07), 0, 0.07), 0, 3), ""},
		"no pause helps a flow":   {leaves, all(paused, datagrams), removed, "counts as serving"},
		"the user's":              {leaves, ownService, removed, "your Service"},
		"a rollout":               {predict.Rollout, webSocket, broken(nil, 3, 6), "do not decide"},
		"a paused rollout":        {predict.Rollout, all(paused, webSocket), broken(stalled(ends{"blackout": {0, 0.07}}, 0, 0.07), 3, 6), "one episode"},
		"a crash":                 {predict.Crash, pinging, broken(stalled(downFor(ends{"restarts": {1, 1}}, 0, 5.52), 0, 5.57), 1, 3), ""},
		"a flow's crash":          {predict.Crash, datagrams, stalled(downFor(ends{"restarts": {1, 1}}, 0, 4.5), 0, 4.55), ""},
		"one vanishes":            {predict.Vanishing, asIs, removed, "stays with a lost replica"},
		"and misses a PING":       {predict.Vanishing, pinging, broken(stalled(downFor(removed, 0, 13.07), 0, 13.12), 1, 3), ""},
		"under a flow":            {predict.Vanishing, datagrams, stalled(downFor(removed, 0, 1.5), 0, 1.55), ""},
		"unready":                 {predict.Unready, asIs, ends{"endpoint_removal": {2, 3.5}}, "stays with its replica"},
		"unready under a flow":    {predict.Unready, datagrams, downFor(ends{"endpoint_removal": {2, 3.5}}, 2, 4.5), ""},
		"nothing":                 {predict.Nothing, asIs, downFor(quiet, 0, 0), ""},
		"idle":                    {predict.Idle, asIs, quiet, ""},
		"no DNS":                  {predict.NoDNS, func(x *predict.Situation) { x.ByName = true }, quiet, ""},
	})
}

func TestNewConnectionsOfOtherProtocols(t *testing.T) {
	overTLS := func(x *predict.Situation) { x.Client.Protocol, x.Client.TLS = agent.HTTPS, &agent.TLS{} }
	released := ends{"takeover": {0, 2.2}, "arp_move": {0, 3.7}, "unclaimed": {0, 2.7}, "holder_changes": {1, 1}}
	cutOff := ends{"takeover": {4, 9.4}, "arp_move": {4, 10.9}, "double_claim": {0, 3}, "unclaimed": {0, 3.9}}
	checkModels(t, from(stock, quick, ownServer), map[string]modelCase{
		"a handshake is cut":       {handover, overTLS, downFor(released, 0, 0.07), ""},
		"at several announcements": {predict.Partition, overTLS, with(downFor(cutOff, 0, 0.07), "outage", 0, 4.07), ""},
		"a datagram is not":        {predict.Partition, datagrams, downFor(cutOff, 0, 0.02), ""},
	})
	delayed := func(x predict.Situation) predict.Model { return predict.Delayed(x, s/10, s/50) }
	checkModels(t, from(served, datagrams), map[string]modelCase{
		"one late packet": {delayed, asIs, ends{"failures": {}, "latency_p99": {0.08, 0.17}}, ""},
		"reused ports":    {predict.Rollout, func(x *predict.Situation) { paused(x); x.ReusesPorts = true }, ends{}, "NAT"},
	})
}

// The last of three tries starts 0.3 to 2.3 s after the first.
func TestRetries(t *testing.T) {
	released := ends{"takeover": {0, 2.2}, "arp_move": {0, 3.7}, "unclaimed": {0, 2.7}, "holder_changes": {1, 1}}
	vacant := ends{"takeover": {4, 9.4}, "arp_move": {4, 10.9}, "unclaimed": {4, 9.9}}
	checkModels(t, from(stock, quick, retrying), map[string]modelCase{
		"they hide a cut":     {handover, asIs, with(with(downFor(released, 0, 0.02), "outage", 0, 0), "network_outage", 0, 0.02), ""},
		"they shorten a loss": {predict.LinkDown, asIs, with(with(downFor(vacant, 4, 10.9), "outage", 1.7, 10.62), "network_outage", 4, 10.9), ""},
	})
	checkModels(t, from(served, retrying), map[string]modelCase{
		"a try may find another replica": {predict.Unready, asIs, ends{"endpoint_removal": {2, 3.5}, "outage": {0, 4.22}, "blackout": {0, 4.5}, "network_outage": {1.6, 4.5}}, ""},
		"nothing":                        {predict.Nothing, asIs, downFor(ends{"failures": {}, "network_failures": {}, "network_outage": {}, "retries": {}}, 0, 0), ""},
	})
}

// A bound on the held clients' outage extends to the newcomer, unless that has a higher band.
func TestNewcomer(t *testing.T) {
	for title, c := range map[string]struct {
		edit func(*predict.Situation)
		want [2]float64
	}{
		"it meets a lost replica for longer": {all(withReplica, impatient), [2]float64{39.2, 56.4}},
		"and no back-off":                    {asIs, [2]float64{4, 10.9}},
		"its retries only make it wait":      {retrying, [2]float64{4, 10.9}},
	} {
		band := predict.Of(predict.LinkDown, from(stock, quick, held, c.edit)()).Bands["newcomer_outage"]
		if got := [2]float64{band.Low, band.High}; got != c.want {
			t.Errorf("%s: %v, want %v", title, got, c.want)
		}
	}
}

func TestEachMetricHasItsOwnReason(t *testing.T) {
	m := predict.Of(predict.LinkDown, from(stock, withReplica, notHolder, held, retrying)())
	for metric, want := range map[string]string{
		"takeover": "does not take the holder", "outage": "lost replica", "network_outage": "lost replica", "connections_broken": "lost replica",
	} {
		if got := m.Why(metric); !strings.Contains(got, want) {
			t.Errorf("%s: %q, want %q", metric, got, want)
		}
	}
	if got := m.Unbanded("it flaps").Why("takeover"); got != "it flaps" {
		t.Errorf("without any band: %q", got)
	}
}

func TestLimitsOfHeldClients(t *testing.T) {
	pooledGRPC := func(x *predict.Situation) { x.Client.Protocol, x.Client.Reuse = agent.GRPC, agent.Pooled }
	patient := func(x *predict.Situation) { x.Client.KeepAlive.UserTimeout = 5 * time.Minute }
	slowRetries := func(x *predict.Situation) { x.Client.Retries, x.Client.Backoff = 2, 20*s }
	shortest := func(m predict.Model) time.Duration { return m.Shortest }
	longest := func(m predict.Model) time.Duration { return m.Longest }
	heal := func(m predict.Model) time.Duration { return m.LongestHeal }
	for title, c := range map[string]struct {
		model       func(predict.Situation) predict.Model
		edit        func(*predict.Situation)
		limit       func(predict.Model) time.Duration
		least, most time.Duration
	}{
		"a break comes with the announcement":  {handover, held, shortest, 7900*time.Millisecond + s, 10 * s},
		"and is reported after the last try":   {handover, all(held, slowRetries), shortest, 70 * s, 75 * s},
		"new connections need no such wait":    {handover, asIs, shortest, 0, 0},
		"nor does a silent holder":             {predict.LinkDown, held, shortest, 0, 0},
		"a retransmission":                     {predict.LinkDown, held, longest, 2 * 27 * s, time.Minute},
		"also of a gRPC channel":               {predict.LinkDown, pooledGRPC, longest, 2 * 27 * s, time.Minute},
		"a user timeout shortens it":           {predict.LinkDown, all(held, impatient), longest, 28 * s, 31 * s},
		"or is waited for":                     {predict.Vanishing, all(held, patient), longest, 5 * time.Minute, 6 * time.Minute},
		"a lost replica is given up on":        {predict.LinkDown, all(held, withReplica, notHolder), longest, 56 * s, time.Minute},
		"a hung one is killed after its grace": {predict.Hung, held, longest, 46 * s, time.Minute},
		"retries":                              {predict.LinkDown, slowRetries, longest, 89 * s, 90 * s},
		"a retransmission after the undo":      {predict.LinkDown, held, heal, 48*s + 2*time.Minute, 4 * time.Minute},
	} {
		if got := c.limit(predict.Of(c.model, from(stock, ownServer, c.edit)())); got < c.least || got > c.most {
			t.Errorf("%s: %s, want %s to %s", title, got, c.least, c.most)
		}
	}
}

// retransmit plays Linux's timer from a segment that is lost at time zero, until one is sent after a silence.
func retransmit(random *rand.Rand, silence float64) (at float64) {
	rto := 0.2 + 0.05*random.Float64()
	if random.IntN(2) == 0 {
		at = rto * random.Float64() // a tail loss probe starts the timer anew
	}
	for ; at < silence; rto = min(2*rto, 120) {
		at += rto * (1 + random.Float64()/8)
	}
	return at
}

func TestStallAgainstASimulation(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, lease := range []time.Duration{3 * s, 5 * s, 15 * s, 60 * s, 300 * s} {
		situation := from(stock, ownServer, held)()
		timers(&situation).Lease = lease
		bands := predict.Of(predict.PowerCut, situation).Bands
		moved, band, most := bands["arp_move"], bands["connection_stall"], 0.0
		for range 10_000 {
			stall := retransmit(random, moved.Low+random.Float64()*(moved.High-moved.Low))
			if most = max(most, stall); stall < band.Low || stall > band.High {
				t.Fatalf("a Lease of %s: a stall of %.2f s, outside %v to %v s", lease, stall, band.Low, band.High)
			}
		}
		if most < 0.85*band.High {
			t.Errorf("a Lease of %s: no stall is over %.2f s, and the band ends at %v s", lease, most, band.High)
		}
	}
}
