package metallb

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/balancer/metallb"
	"vlab/internal/cluster"
	"vlab/internal/kube"
	"vlab/internal/phrase"
	"vlab/plan"
	"vlab/providers/internal/peering"
	"vlab/providers/internal/vipaddress"
	"vlab/schema"
)

// hold returns a peer's hold time. With zero its router waits for ever.
func (o object) hold() time.Duration {
	if o.HoldTime == nil {
		return metallb.DefaultHold
	}
	return o.HoldTime.Duration
}

// slowestPeer returns the one that the lab's router stands for, or an object without anything.
func (w written) slowestPeer() object {
	peers := w.ofKind(peerKind)
	if len(peers) == 0 {
		return object{}
	}
	return slices.MaxFunc(peers, func(a, b object) int {
		return cmp.Compare(cmp.Or(a.hold(), math.MaxInt64), cmp.Or(b.hold(), math.MaxInt64))
	})
}

// checkBGP settles the hold time, and refuses what native mode lacks.
func (w written) checkBGP(r *plan.Resource, in *plan.Lab) hcl.Diagnostics {
	block, peer := peering.Block.One(r.Args), w.slowestPeer()
	refuse := func(args *schema.Values, field schema.Field, summary, format string, values ...any) hcl.Diagnostics {
		return hcl.Diagnostics{args.Errorf(field, summary, format, values...)}
	}
	peers, hold := w.ofKind(peerKind), cmp.Or(peering.Hold.Get(block), peer.hold())
	forFRR := slices.IndexFunc(peers, func(o object) bool { return o.BFDProfile != "" || kube.ValueOf(o.KeepaliveTime).Duration != 0 })
	holdTime.Set(r.Computed, hold)
	timers := metallb.NativeTimers(hold)
	switch keepalive := peering.Keepalive.Get(block); {
	case w.bgpType != nativeBGP:
		return refuse(block, nil, "Not in native BGP mode", "The speakers leave BGP to FRR (%s), which vlab can neither configure nor predict. %s", w.bgpType,
			cmp.Or(forChart(r, "frrk8s.enabled and speaker.frr.enabled to false"), "Use metallb-native.yaml."))
	case vipaddress.FamilyOf(r) != cluster.IPv4:
		return refuse(block, nil, "No IPv6 in native BGP mode", `MetalLB advertises IPv6 only through FRR. Set ip_family = "ipv4" on a cluster that has it, or remove bgp.`)
	case peering.BFD.IsSet(block):
		return refuse(block, peering.BFD, "No BFD in native BGP mode", `MetalLB has BFD only through FRR. Remove bfd, and set hold_time = "3s" for the quickest failover without it.`)
	case forFRR >= 0:
		return refuse(block, nil, "A peer for FRR", "%s has a bfdProfile or a keepaliveTime, which MetalLB refuses in native BGP mode. Remove them.", peers[forFRR])
	case hold < 3*time.Second:
		return refuse(block, nil, "The hold time is too short", "%s has a holdTime of %s. MetalLB takes 3s or more, or 0 for a router that never drops a silent node. Set hold_time.",
			peer, phrase.Duration(hold))
	case keepalive != 0 && keepalive != timers.Keepalive:
		return refuse(block, peering.Keepalive, "The keepalive is fixed", "In native BGP mode MetalLB sends one every third of the hold time, here every %s. Remove keepalive.",
			phrase.Duration(timers.Keepalive))
	}
	diags := peering.Check(r, in, timers)
	if !peering.Hold.IsSet(block) && slices.ContainsFunc(peers, func(o object) bool { return o.hold() != hold }) {
		diags = append(diags, block.Warnf(nil, "The peers' hold times differ",
			"The lab has one router, which stands for the slowest: %s, with %s. Set hold_time to measure another.", peer, phrase.Duration(hold)))
	}
	return diags
}
