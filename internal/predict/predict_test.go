package predict_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"vlab/internal/agent"
	"vlab/internal/balancer/kubevip"
	"vlab/internal/cluster"
	"vlab/internal/predict"
)

const s = time.Second

// ends is the low and the high end of each band.
type ends map[string][2]float64

func stock() predict.Situation {
	return predict.Situation{
		Balancer: &kubevip.Timers{Lease: 15 * s, Renew: 10 * s, Retry: 2 * s, ARP: 3 * s}, Holder: true, Candidates: 1, Quorum: true,
		OutsideClients: true, Client: plainHTTP(), Persistent: 3, Settle: 2 * s, Cluster: recent(),
	}
}

func plainHTTP() agent.Load {
	return agent.Load{Protocol: agent.HTTP, Every: 20 * time.Millisecond, Timeout: s}
}

// recent returns the timers of Kubernetes 1.32 and later.
func recent() cluster.Timers {
	t := cluster.DefaultTimers()
	t.LeastGrace = t.MostGrace
	return t
}

// withReplica puts one of two replicas on the fault's nodes.
func withReplica(x *predict.Situation) {
	x.Replicas, x.Spread, x.FewestLost, x.MostLost, x.Workload = true, true, 1, 1, served().Workload
}

func withOnlyReplica(x *predict.Situation) {
	withReplica(x)
	x.Spread, x.Workload.Replicas = false, 1
}

func frozenKubelet(x predict.Situation) predict.Model { return predict.Freeze(x, predict.Kubelet) }

func quick(x *predict.Situation) {
	x.Balancer = &kubevip.Timers{Lease: 5 * s, Renew: 3 * s, Retry: s, ARP: s}
}

func asIs(*predict.Situation) {}

func with(e ends, metric string, low, high float64) ends {
	all := ends{metric: {low, high}}
	for name, band := range e {
		if name != metric {
			all[name] = band
		}
	}
	return all
}

// downFor adds a time in which every request fails.
func downFor(e ends, low, high float64) ends {
	return with(with(e, "outage", low, high), "blackout", low, high)
}

// The holder's deadline starts with its first renewal in the stall, which may be at once.
func TestAStallAtTheEdge(t *testing.T) {
	timers := kubevip.Timers{Lease: 9 * s, Renew: 5 * s, Retry: s, ARP: s}
	for hold, want := range map[time.Duration][]string{
		4900 * time.Millisecond: nil, 5 * s: {"unclaimed", "holder_changes"}, 10 * s: {"unclaimed", "holder_changes"}, 11 * s: {"unclaimed"},
	} {
		x := stock()
		x.Balancer, x.Hold = timers, hold
		if m := predict.Stall(x); !slices.Equal(m.Harms, want) || m.Bands != nil {
			t.Errorf("a stall of %s harms %q, with the bands %v", hold, m.Harms, m.Bands)
		}
	}
	if got := predict.RidesOut(timers); got != 5*s {
		t.Errorf("it rides out %s", got)
	}
	if timers.ChecksAPI = true; predict.RidesOut(timers) != 0 {
		t.Error("a health check makes no difference")
	}
}

func TestModels(t *testing.T) {
	moved := ends{"takeover": {13, 23.8}, "arp_move": {13, 27.3}}
	vacant := with(moved, "unclaimed", 13, 24.3)
	down := downFor(vacant, 13, 27.3)
	unmoved := downFor(ends{"holder_changes": {}, "double_claim": {}}, 0, 0)
	released := ends{"takeover": {0, 4.4}, "arp_move": {0, 7.9}, "unclaimed": {0, 4.9}, "holder_changes": {1, 1}}
	killed := func(x predict.Situation) predict.Model { return predict.Kill(x, predict.Announcer, false) }
	ofAPI := func(x *predict.Situation) { x.ControlPlane, x.OfAPI = true, true }
	checkModels(t, stock, map[string]modelCase{
		"link down":        {predict.LinkDown, asIs, down, ""},
		"short timers":     {predict.LinkDown, quick, downFor(ends{"takeover": {4, 9.4}, "arp_move": {4, 10.9}, "unclaimed": {4, 9.9}}, 4, 10.9), ""},
		"patient clients":  {predict.LinkDown, func(x *predict.Situation) { x.Client.Timeout = 5 * s }, downFor(vacant, 8, 27.3), ""},
		"sparse clients":   {predict.LinkDown, func(x *predict.Situation) { x.Client.Every = 5 * s }, downFor(vacant, 8, 32.3), ""},
		"clients on nodes": {predict.LinkDown, func(x *predict.Situation) { x.OutsideClients = false }, vacant, "clients on nodes"},
		"local replicas":   {predict.LinkDown, func(x *predict.Situation) { x.Replicas, x.Local = true, true }, down, ""},
		"stranded":         {predict.LinkDown, func(x *predict.Situation) { x.Local, x.Stranded = true, true }, ends{}, "without a replica"},
		"short hold":       {predict.LinkDown, func(x *predict.Situation) { x.Hold = 23 * s }, ends{}, "can take 23.8s"},
		"another node":     {predict.LinkDown, func(x *predict.Situation) { x.Holder = false }, ends{}, "does not take the holder"},
		"no candidate":     {predict.LinkDown, func(x *predict.Situation) { x.Candidates = 0 }, ends{}, "every node"},
		"control plane":    {predict.LinkDown, func(x *predict.Situation) { x.ControlPlane, x.Quorum = true, false }, ends{}, "control plane"},
		"API's VIP":        {predict.LinkDown, ofAPI, downFor(ends{"takeover": {13, 26.8}, "arp_move": {13, 30.3}, "unclaimed": {13, 27.3}}, 13, 30.3), ""},
		"a patient etcd": {
			predict.LinkDown, func(x *predict.Situation) { ofAPI(x); x.Cluster.EtcdElection = 5 * s },
			downFor(ends{"takeover": {13, 34.8}, "arp_move": {13, 38.3}, "unclaimed": {13, 35.3}}, 13, 38.3), "",
		},
		"no majority": {predict.LinkDown, func(x *predict.Situation) { ofAPI(x); x.Quorum = false }, ends{}, "majority"},
		"zone loss":   {predict.ZoneLoss, asIs, with(down, "double_claim", 10, 22), ""},
		"power cut":   {predict.PowerCut, asIs, with(down, "double_claim", 0, 0), ""},
		"partition":   {predict.Partition, asIs, downFor(with(with(moved, "double_claim", 0, 9), "unclaimed", 0, 4.3), 0, 0.02), ""},
		"a partition that ends before the holder gives up": {
			predict.Partition, func(x *predict.Situation) { timers(x).Lease, x.Hold = 11*s, 20*s },
			downFor(ends{"takeover": {9, 19.8}, "arp_move": {9, 23.3}, "unclaimed": {0, 0.3}}, 0, 0.02), "",
		},
		"handover":       {ofKubeVIP(kubevip.Timers.Handover), asIs, downFor(released, 0, 0.02), ""},
		"API's handover": {ofKubeVIP(kubevip.Timers.Handover), ofAPI, downFor(released, 0, 7.9), ""},
		"deleted Lease":  {ofKubeVIP(kubevip.Timers.Deletion), asIs, ends{"holder_changes": {0, 1}, "double_claim": {0, 12}, "unclaimed": {}}, "race"},
		"stolen Lease": {
			ofKubeVIP(kubevip.Timers.Theft), asIs,
			downFor(ends{"takeover": {15, 23.8}, "arp_move": {15, 27.3}, "unclaimed": {3, 14.3}, "holder_changes": {0, 1}, "double_claim": {}}, 0, 0.02), "",
		},
		"short stall": {predict.Stall, func(x *predict.Situation) { x.Hold = 4 * s }, with(unmoved, "unclaimed", 0, 0), ""},
		"long stall":  {predict.Stall, func(x *predict.Situation) { quick(x); x.Hold = 4 * s }, ends{}, "outlasts"},
		"a stall that loses nodes": {
			predict.Stall, func(x *predict.Situation) { x.Hold, x.Cluster.LeastGrace = 8*s, 15*s },
			ends{"holder_changes": {}, "double_claim": {}, "unclaimed": {}}, "grace period",
		},
		"killed":       {killed, asIs, unmoved, ""},
		"slow restart": {killed, func(x *predict.Situation) { timers(x).Lease, timers(x).Renew, timers(x).Retry = 3*s, 2*s, s }, ends{}, "before kube-vip has restarted"},
		"frozen":       {func(x predict.Situation) predict.Model { return predict.Freeze(x, predict.Announcer) }, asIs, with(moved, "unclaimed", 0, 0), ""},
		"flapping":     {func(x predict.Situation) predict.Model { return predict.ZoneLoss(x).Unbanded("it flaps") }, asIs, ends{}, "flap"},
	})
}

func TestReplicasBehindAVIP(t *testing.T) {
	base := func() predict.Situation {
		x := stock()
		withReplica(&x)
		return x
	}
	noticed := func(e ends) ends { return with(with(e, "node_not_ready", 39.6, 55.4), "endpoint_removal", 39.6, 55.4) }
	moved := ends{"takeover": {13, 23.8}, "arp_move": {13, 27.3}}
	vacant := with(moved, "unclaimed", 13, 24.3)
	// After the announcement, up to 22 requests in a row go to the lost replica.
	dark := with(vacant, "blackout", 13, 27.74)
	cutOff := noticed(with(with(moved, "double_claim", 0, 9), "unclaimed", 0, 4.3))
	spared := func(x *predict.Situation) { x.Holder = false }
	checkModels(t, base, map[string]modelCase{
		"with the holder":    {predict.LinkDown, asIs, with(noticed(dark), "outage", 39.2, 56.4), ""},
		"without the holder": {predict.LinkDown, spared, with(noticed(nil), "outage", 39.2, 56.4), ""},
		"clients on nodes":   {predict.LinkDown, func(x *predict.Situation) { x.OutsideClients = false }, with(noticed(vacant), "outage", 39.2, 56.4), ""},
		"a slower VIP": {
			predict.LinkDown, func(x *predict.Situation) { timers(x).Lease = 55 * s },
			noticed(ends{"takeover": {53, 63.8}, "arp_move": {53, 67.3}, "unclaimed": {53, 64.3}, "blackout": {53, 67.74}, "outage": {53, 67.3}}), "",
		},
		"one of many": {
			predict.LinkDown, func(x *predict.Situation) { x.Workload.Replicas = 20 },
			with(with(noticed(vacant), "blackout", 13, 27.4), "outage", 13, 56.4), "",
		},
		"the only one":       {predict.LinkDown, withOnlyReplica, noticed(vacant), "no replica is left"},
		"the user's":         {predict.LinkDown, func(x *predict.Situation) { ownService(x); x.Spread = false }, noticed(vacant), "your Service"},
		"pooled clients":     {predict.LinkDown, pooled, noticed(vacant), "pooled"},
		"reused ports":       {predict.LinkDown, func(x *predict.Situation) { x.ReusesPorts = true }, noticed(vacant), "NAT"},
		"no candidate":       {predict.LinkDown, func(x *predict.Situation) { x.Candidates = 0 }, noticed(nil), "every node"},
		"a hold for the VIP": {predict.LinkDown, func(x *predict.Situation) { x.Hold = 35 * s }, dark, "55.4s"},

		"a partition":               {predict.Partition, asIs, downFor(cutOff, 0, 0.02), ""},
		"a partition of another":    {predict.Partition, spared, downFor(noticed(nil), 0, 0), ""},
		"a partition of all":        {predict.Partition, withOnlyReplica, cutOff, "no replica is left"},
		"a frozen kubelet":          {frozenKubelet, asIs, downFor(noticed(nil), 0, 0), ""},
		"the local holder's frozen": {frozenKubelet, func(x *predict.Situation) { x.Local = true }, noticed(nil), "where it is"},
	})
}

// Such replicas answer until the rules drop them, so quiet clients prove nothing before that.
func TestHoldAwaitsTheLossOfTheLastReplica(t *testing.T) {
	only, local := stock(), stock()
	withOnlyReplica(&only)
	withReplica(&local)
	local.Local = true
	for title, m := range map[string]predict.Model{
		"a partition": predict.Partition(only), "a frozen kubelet": frozenKubelet(only), "the policy Local": frozenKubelet(local),
		"a script": predict.Unknown(only), "a frozen runtime": predict.Freeze(only, predict.Runtime),
	} {
		if m.Shortest.Seconds() <= 56.4 {
			t.Errorf("%s could end after %s", title, m.Shortest)
		}
	}
}

type modelCase struct {
	model func(predict.Situation) predict.Model
	edit  func(*predict.Situation)
	want  ends
	// unmodelled is a part of the reason why other metrics have no band.
	unmodelled string
}

func checkModels(t *testing.T, base func() predict.Situation, cases map[string]modelCase) {
	for title, c := range cases {
		t.Run(title, func(t *testing.T) {
			situation := base()
			c.edit(&situation)
			m, got := predict.Of(c.model, situation), ends{}
			delete(m.Bands, "newcomer_outage") // see TestNewcomer
			for metric, band := range m.Bands {
				got[metric] = [2]float64{band.Low, band.High}
				if band.Median != nil && (*band.Median < band.Low || *band.Median > band.High) {
					t.Errorf("the median of %s, %v, is outside its band", metric, *band.Median)
				}
				if metric != "double_claim" && metric != "connections_broken" && m.Longest.Seconds() < band.High {
					t.Errorf("a hold of %s could cut %s short", m.Longest, metric)
				}
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Errorf("bands (-want +got):\n%s", diff)
			}
			if why := m.Why("outage"); !strings.Contains(why, c.unmodelled) {
				t.Errorf("reason %q, want %q", why, c.unmodelled)
			}
			if situation.Balancer != nil && !m.Moves && !m.Removes && m.Shortest < timers(&situation).Renew {
				t.Errorf("the fault could end after %s, before any timer has run out", m.Shortest)
			}
		})
	}
}

// elect plays client-go's election from a fault at time zero, in units of the retry period.
func elect(random *rand.Rand, lease float64, candidates int) float64 {
	renewed, first := -random.Float64(), math.Inf(1)
	for range candidates {
		look := -50 * (1 + random.Float64())
		next := func() { look += 1 + 1.2*random.Float64() }
		for look < renewed {
			next()
		}
		for seen := look; look <= seen+lease; {
			next()
		}
		first = min(first, look)
	}
	return first
}

func TestExpiryAgainstASimulation(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, candidates := range []int{1, 2, 4, 9} {
		situation := stock()
		situation.Candidates = candidates
		retry := timers(&situation).Retry.Seconds()
		takeovers := make([]float64, 10_000)
		for i := range takeovers {
			takeovers[i] = retry * elect(random, timers(&situation).Lease.Seconds()/retry, candidates)
		}
		slices.Sort(takeovers)
		band := predict.LinkDown(situation).Bands["takeover"]
		if least, most := takeovers[0], takeovers[len(takeovers)-1]; least < band.Low || most > band.High {
			t.Errorf("%d candidates: takeovers from %.2f to %.2f s, outside %v to %v s", candidates, least, most, band.Low, band.High)
		}
		if median := takeovers[len(takeovers)/2]; math.Abs(median-*band.Median) > retry/5 {
			t.Errorf("%d candidates: the median is %.2f s, and %v s is expected", candidates, median, *band.Median)
		}
	}
}

func timers(x *predict.Situation) *kubevip.Timers { return x.Balancer.(*kubevip.Timers) }

func ofKubeVIP(model func(kubevip.Timers, predict.Situation) predict.Model) func(predict.Situation) predict.Model {
	return func(x predict.Situation) predict.Model { return model(*timers(&x), x) }
}
