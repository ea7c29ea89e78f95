package predict

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"vlab/providers/internal/lab"
)

const s = time.Second

// ends is the low and the high end of each band.
type ends map[string][2]float64

func stock() Situation {
	return Situation{
		Timers: &lab.Timers{Lease: 15 * s, Renew: 10 * s, Retry: 2 * s, ARP: 3 * s}, Holder: true, Candidates: 1, Quorum: true,
		OutsideClients: true, ClientEvery: 20 * time.Millisecond, ClientTimeout: s,
	}
}

func quick(x *Situation) { x.Timers = &lab.Timers{Lease: 5 * s, Renew: 3 * s, Retry: s, ARP: s} }

func asIs(*Situation) {}

func with(e ends, metric string, low, high float64) ends {
	all := ends{metric: {low, high}}
	for name, band := range e {
		if name != metric {
			all[name] = band
		}
	}
	return all
}

func TestModels(t *testing.T) {
	takeover, announced := [2]float64{13, 23.8}, [2]float64{13, 27.3}
	moved, down := ends{"takeover": takeover, "arp_move": announced}, ends{"takeover": takeover, "arp_move": announced, "outage": announced}
	unmoved := ends{"holder_changes": {}, "double_claim": {}, "outage": {}}
	noticed := with(with(moved, "node_not_ready", 39.6, 55.4), "endpoint_removal", 39.6, 55.4)
	killed := func(x Situation) Model { return Kill(x, Announcer, false) }
	checkModels(t, stock, map[string]modelCase{
		"link down":        {LinkDown, asIs, down, ""},
		"short timers":     {LinkDown, quick, ends{"takeover": {4, 9.4}, "arp_move": {4, 10.9}, "outage": {4, 10.9}}, ""},
		"patient clients":  {LinkDown, func(x *Situation) { x.ClientTimeout = 5 * s }, with(down, "outage", 8, 27.3), ""},
		"sparse clients":   {LinkDown, func(x *Situation) { x.ClientEvery = 5 * s }, with(down, "outage", 8, 32.3), ""},
		"clients on nodes": {LinkDown, func(x *Situation) { x.OutsideClients = false }, moved, "clients on nodes"},
		"replicas lost":    {LinkDown, func(x *Situation) { x.Replicas = true }, noticed, "replicas"},
		"local replicas":   {LinkDown, func(x *Situation) { x.Replicas, x.Local = true, true }, down, ""},
		"stranded":         {LinkDown, func(x *Situation) { x.Local, x.Stranded = true, true }, ends{}, "without a replica"},
		"short hold":       {LinkDown, func(x *Situation) { x.Hold = 23 * s }, ends{}, "can take 23.8s"},
		"another node":     {LinkDown, func(x *Situation) { x.Holder = false }, ends{}, "does not take the holder"},
		"no candidate":     {LinkDown, func(x *Situation) { x.Candidates = 0 }, ends{}, "every node"},
		"control plane":    {LinkDown, func(x *Situation) { x.ControlPlane = true }, ends{}, "control plane"},
		"API's VIP": {
			LinkDown, func(x *Situation) { x.ControlPlane, x.OfAPI = true, true },
			ends{"takeover": {13, 26.8}, "arp_move": {13, 30.3}, "outage": {13, 30.3}}, "",
		},
		"no majority":   {LinkDown, func(x *Situation) { x.ControlPlane, x.OfAPI, x.Quorum = true, true, false }, ends{}, "majority"},
		"zone loss":     {ZoneLoss, asIs, with(down, "double_claim", 10, 22), ""},
		"power cut":     {PowerCut, asIs, with(down, "double_claim", 0, 0), ""},
		"partition":     {Partition, asIs, with(with(moved, "double_claim", 0, 9), "outage", 0, 0.02), ""},
		"handover":      {Release, asIs, ends{"takeover": {0, 4.4}, "arp_move": {0, 7.9}, "outage": {0, 0.02}, "holder_changes": {1, 1}}, ""},
		"deleted Lease": {Deletion, asIs, ends{"holder_changes": {0, 1}, "double_claim": {0, 12}}, "race"},
		"stolen Lease": {
			Theft, asIs,
			ends{"takeover": {15, 23.8}, "arp_move": {15, 27.3}, "outage": {0, 0.02}, "holder_changes": {0, 1}, "double_claim": {}}, "",
		},
		"short stall":  {Stall, func(x *Situation) { x.Hold = 4 * s }, unmoved, ""},
		"long stall":   {Stall, func(x *Situation) { quick(x); x.Hold = 4 * s }, ends{}, "outlasts"},
		"killed":       {killed, asIs, unmoved, ""},
		"slow restart": {killed, func(x *Situation) { x.Timers.Lease, x.Timers.Renew, x.Timers.Retry = 3*s, 2*s, s }, ends{}, "before kube-vip has restarted"},
		"frozen":       {func(x Situation) Model { return Freeze(x, Announcer) }, asIs, moved, ""},
		"flapping":     {func(x Situation) Model { return ZoneLoss(x).Flapping() }, asIs, ends{}, "flap"},
	})
}

type modelCase struct {
	model func(Situation) Model
	edit  func(*Situation)
	want  ends
	// unmodelled is a part of the reason why other metrics have no band.
	unmodelled string
}

func checkModels(t *testing.T, base func() Situation, cases map[string]modelCase) {
	for title, c := range cases {
		t.Run(title, func(t *testing.T) {
			situation := base()
			c.edit(&situation)
			m, got := c.model(situation), ends{}
			for metric, band := range m.Bands {
				got[metric] = [2]float64{band.Low, band.High}
				if band.Median != nil && (*band.Median < band.Low || *band.Median > band.High) {
					t.Errorf("the median of %s, %v, is outside its band", metric, *band.Median)
				}
				if metric != "double_claim" && m.Longest.Seconds() < band.High {
					t.Errorf("a hold of %s could cut %s short", m.Longest, metric)
				}
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Errorf("bands (-want +got):\n%s", diff)
			}
			if !strings.Contains(m.Unmodelled, c.unmodelled) {
				t.Errorf("reason %q, want %q", m.Unmodelled, c.unmodelled)
			}
			if situation.Timers != nil && !m.Moves && !m.Removes && m.Shortest < situation.Timers.Renew {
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
		retry := situation.Timers.Retry.Seconds()
		takeovers := make([]float64, 10_000)
		for i := range takeovers {
			takeovers[i] = retry * elect(random, situation.Timers.Lease.Seconds()/retry, candidates)
		}
		slices.Sort(takeovers)
		band := LinkDown(situation).Bands["takeover"]
		if least, most := takeovers[0], takeovers[len(takeovers)-1]; least < band.Low || most > band.High {
			t.Errorf("%d candidates: takeovers from %.2f to %.2f s, outside %v to %v s", candidates, least, most, band.Low, band.High)
		}
		if median := takeovers[len(takeovers)/2]; math.Abs(median-*band.Median) > retry/5 {
			t.Errorf("%d candidates: the median is %.2f s, and %v s is expected", candidates, median, *band.Median)
		}
	}
}
