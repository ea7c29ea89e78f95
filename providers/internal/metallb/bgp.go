package metallb

import (
	"cmp"
	"time"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/balancer/metallb"
	"vlab/internal/cluster"
	"vlab/internal/phrase"
	"vlab/plan"
	"vlab/providers/internal/peering"
	"vlab/providers/internal/vipaddress"
	"vlab/schema"
)

// checkBGP settles the hold time, and refuses what native mode lacks.
func (w written) checkBGP(r *plan.Resource, in *plan.Lab) hcl.Diagnostics {
	block, peer := peering.Block.One(r.Args), w.firstPeer()
	refuse := func(args *schema.Values, field schema.Field, summary, format string, values ...any) hcl.Diagnostics {
		return hcl.Diagnostics{args.Errorf(field, summary, format, values...)}
	}
	hold := metallb.DefaultHold
	if peer.HoldTime != nil {
		hold = peer.HoldTime.Duration
	}
	hold = cmp.Or(peering.Hold.Get(block), hold)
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
	case peer.BFDProfile != "" || peer.KeepaliveTime != nil && peer.KeepaliveTime.Duration != 0:
		return refuse(block, nil, "A peer for FRR", "%s has a bfdProfile or a keepaliveTime, which MetalLB refuses in native BGP mode. Remove them.", peer)
	case hold < 3*time.Second:
		return refuse(block, nil, "The hold time is too short", "%s has a holdTime of %s. MetalLB takes 3s or more, or 0 for a router that never drops a silent node. Set hold_time.",
			peer, phrase.Duration(hold))
	case keepalive != 0 && keepalive != timers.Keepalive:
		return refuse(block, peering.Keepalive, "The keepalive is fixed", "In native BGP mode MetalLB sends one every third of the hold time, here every %s. Remove keepalive.",
			phrase.Duration(timers.Keepalive))
	}
	return peering.Check(r, in, timers)
}
