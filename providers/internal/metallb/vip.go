package metallb

import (
	"encoding/json"

	"vlab/internal/balancer"
	"vlab/internal/balancer/metallb"
	"vlab/internal/fault"
	"vlab/internal/kube"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/providers/internal/peering"
	"vlab/providers/internal/vipaddress"
)

func installOf(r *plan.Resource) metallb.Install {
	in := metallb.Install{
		DaemonSet: kube.Name{Namespace: namespace.Get(r.Computed), Name: daemonSet.Get(r.Computed)}, Class: attr.Class.Get(r.Computed), Liveness: liveness.Get(r.Computed),
		Speakers: speakers.Get(r.Computed), Nodes: nodes.Get(r.Args), Holder: holderInForce.Get(r.Computed), Addresses: vipaddress.Of(r),
	}
	if in.Holder == "" && len(in.Nodes) > 0 { // until the hash is known, a plan supposes one
		in.Holder = in.Nodes[len(in.Nodes)-1]
	}
	return in
}

// Program is what faults call its process.
func (Provider) Program() string { return metallb.Program }

// Faults returns those that only a cell on it can have.
func (Provider) Faults() []fault.Kind { return nil }

// VIPs describes the block to the cells on it.
func (Provider) VIPs(r *plan.Resource) []*balancer.VIP {
	if peering.In(r.Args) {
		return []*balancer.VIP{metallb.BGP{Install: installOf(r), Timers: metallb.NativeTimers(holdTime.Get(r.Computed))}.VIP()}
	}
	l2 := metallb.Layer2{Install: installOf(r)}
	_ = json.Unmarshal([]byte(memberlist.Get(r.Computed)), &l2.Memberlist) // Check has written it, and without it nothing is predicted
	return []*balancer.VIP{l2.VIP()}
}
