package metallb

import (
	"encoding/json"
	"strconv"

	"vlab/internal/balancer"
	"vlab/internal/balancer/metallb"
	"vlab/internal/fault"
	"vlab/internal/kube"
	"vlab/internal/phrase"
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
	return []*balancer.VIP{metallb.Layer2{Install: installOf(r), Memberlist: memberlistOf(r)}.VIP()}
}

// Derived returns the mode, and the timers by which a node's loss is noticed. Those come from the user's objects, or are MetalLB's own.
func (Provider) Derived(r *plan.Resource) map[string]string {
	if peering.In(r.Args) {
		t := metallb.NativeTimers(holdTime.Get(r.Computed))
		return map[string]string{"mode": `"bgp"`, "bgp.hold_time": phrase.Duration(t.Hold), "bgp.keepalive": phrase.Duration(t.Keepalive)}
	}
	m := memberlistOf(r)
	if m == (metallb.Memberlist{}) {
		return map[string]string{"mode": `"layer2"`, "memberlist": "false"}
	}
	return map[string]string{
		"mode": `"layer2"`, "memberlist.ProbeInterval": phrase.Duration(m.ProbeInterval.Duration), "memberlist.SuspicionMult": strconv.Itoa(m.SuspicionMult),
	}
}

func memberlistOf(r *plan.Resource) (m metallb.Memberlist) {
	_ = json.Unmarshal([]byte(memberlist.Get(r.Computed)), &m) // Check has written it, and without it nothing is predicted
	return m
}
