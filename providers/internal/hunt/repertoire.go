package hunt

import (
	"math"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"

	"vlab/internal/cluster"
	"vlab/internal/experiment"
	"vlab/internal/kube"
	"vlab/internal/predict"
	"vlab/internal/record"
	"vlab/internal/search/hunt"
)

// The families. A load balancer meets the faults of one in the same way.
const (
	silence   = "silence"
	lostAPI   = "api"
	restart   = "restart"
	lease     = "lease"
	address   = "address"
	service   = "service"
	endpoints = "endpoints"
	readiness = "readiness"
	nuisance  = "nuisance"
)

// never says why a hunt cannot draw a kind of fault, and onRequest why it does so only if faults names it.
func never(kind string) string {
	return map[string]string{
		"none": "it breaks nothing", "script": "it needs your commands", "upgrade": "it uses the cluster up",
		"node_killer": "a run takes minutes, and node_reboot does the same to one node",
	}[kind]
}

func onRequest(kind string) string {
	const slow, unfelt = "a run takes a minute or more", "it does not reach the load balancer"
	return map[string]string{"node_reboot": slow, "cpu_throttle": unfelt, "dns_blackhole": unfelt, "idle": unfelt}[kind]
}

// holds are the shortest that give each sort of fault its effects.
type holds struct {
	// instant is for a fault that happens once, and work for one that replaces pods.
	instant, work []time.Duration
	// ofNode ends before the holder gives up, about then, or after any takeover.
	ofNode []time.Duration
	// ofService may outlast a Lease that nobody renews, and ofProbe outlasts a readiness probe.
	ofService, ofProbe []time.Duration
}

func holdsOf(e experiment.Experiment) holds {
	const brief = 2 * time.Second
	whole := func(d time.Duration) time.Duration { return time.Duration(math.Ceil(d.Seconds())) * time.Second }
	atLeast := func(all ...time.Duration) []time.Duration {
		for i, d := range all {
			all[i] = whole(max(d, brief, e.Clients.Every()))
		}
		return slices.Compact(slices.Sorted(slices.Values(all)))
	}
	takeover := e.VIP.Failover(predict.Situation{Balancer: e.VIP, Holder: true, Candidates: max(len(e.VIP.Nodes)-1, 1), Cluster: e.Cluster.Timers()}).Takeover
	probe := e.Workload.Readiness
	return holds{
		instant: atLeast(brief), work: atLeast(2*brief + e.Workload.PreStop),
		ofNode: atLeast(takeover.Low/2, takeover.Low, takeover.High), ofService: atLeast(brief, takeover.High),
		ofProbe: atLeast(time.Duration(probe.FailureThreshold)*max(probe.Period, probe.Timeout) + brief),
	}
}

// repertoire returns the faults that a hunt may draw beside an experiment's workload. A cell's check has the last word.
func repertoire(e experiment.Experiment) (all []hunt.Variant) {
	h := holdsOf(e)
	add := func(family string, holds []time.Duration, takes, needs hunt.Part, kinds ...string) {
		for _, kind := range kinds {
			all = append(all, hunt.Variant{Kind: kind, Family: family, Holds: holds, Takes: takes, Needs: needs})
		}
	}
	// vary adds another variant of a kind that is there, and returns it.
	vary := func(kind, name, argument, value string) *hunt.Variant {
		v := all[slices.IndexFunc(all, func(v hunt.Variant) bool { return v.Kind == kind })]
		v.Name, v.Args = name, []record.Argument{{Name: argument, Value: value}}
		all = append(all, v)
		return &all[len(all)-1]
	}
	add(silence, h.ofNode, hunt.Link, hunt.Holder, "link_down", "ip_partition")
	add(silence, h.ofNode, hunt.Link|hunt.Announcer, hunt.Holder, "zone_loss", "node_reboot")
	add(silence, h.ofNode, hunt.Announcer, hunt.Holder, "process_freeze")
	add(lostAPI, h.ofNode, hunt.Link, hunt.Holder, "api_partition")
	add(lostAPI, h.ofNode, hunt.API, 0, "api_stall")
	add(restart, h.instant, hunt.Announcer, hunt.Holder, "process_kill")
	add(restart, h.ofService, hunt.Announcer|hunt.Holder, hunt.API|hunt.Link|hunt.Holder, "handover")
	add(lease, h.instant, hunt.Holder, hunt.API|hunt.Holder, "lease_delete")
	add(lease, h.ofNode[len(h.ofNode)-1:], hunt.Holder, hunt.API|hunt.Holder, "lease_steal")
	add(address, h.instant, hunt.Announcer, hunt.Holder, "address_removal")
	add(service, h.instant, hunt.Service, hunt.API, "service_update")
	add(endpoints, h.work, hunt.Replicas, hunt.API|hunt.Link, "pod_delete", "rolling_update", "silent_peer")
	add(endpoints, h.work, hunt.Replicas, hunt.API|hunt.Link|hunt.Holder, "node_drain")
	add(endpoints, h.ofService, hunt.Replicas, hunt.API|hunt.Link, "scale_in")
	add(readiness, h.work, hunt.Replicas, hunt.API|hunt.Link, "crash", "liveness_restart")
	add(readiness, h.ofProbe, hunt.Replicas, hunt.Link, "cannot_serve", "app_stall", "reset", "blackhole")
	add(nuisance, h.work, hunt.Link, hunt.Holder, "latency", "packet_loss")
	add(nuisance, h.work, hunt.Replicas, 0, "cpu_throttle")
	add(nuisance, h.work, 0, hunt.Link, "dns_blackhole", "idle")

	// Where no node is stranded without a replica, the VIP comes and goes with the Service and its endpoints.
	var vacates hunt.Part
	if e.VIP.Stranding == "" {
		vacates = hunt.Holder
	}
	vary("process_kill", "SIGTERM", "signal", `"TERM"`).Takes |= hunt.Holder
	// The watches of every announcer break. The hold is the time for the API server to be back.
	apiServer := vary("process_kill", ofAPIServer, "process", `"kube-apiserver"`)
	apiServer.Family, apiServer.Takes, apiServer.Needs, apiServer.Holds = lostAPI, hunt.API, 0, []time.Duration{max(10*time.Second, h.instant[0])}
	if standbys := cluster.Without(e.VIP.Nodes, e.VIP.Holder); len(standbys) > 0 {
		for _, kind := range []string{"link_down", "api_partition", "process_kill"} {
			vary(kind, "of a standby", "node", strconv.Quote(standbys[0])).Needs = 0
		}
	}
	if n := e.Workload.Replicas; n > 0 {
		for _, kind := range []string{"scale_in", "pod_delete"} {
			v := vary(kind, "of all replicas", "count", strconv.Itoa(n))
			if v.Takes |= vacates; n == 1 {
				v.Args = nil
				all = slices.DeleteFunc(all, func(v hunt.Variant) bool { return v.Kind == kind && v.Name == "" })
			}
		}
	}
	vary("service_update", "recreate", "recreate", "true").Takes |= vacates
	patch := func(name, spec string) *hunt.Variant {
		v := vary("service_update", name, "patch", strconv.Quote("spec: { "+spec+" }"))
		v.Holds, v.Takes = h.ofService, v.Takes|vacates
		return v
	}
	unselected := patch("no endpoints", "selector: { hunt: nothing }")
	unselected.Family, unselected.Takes = endpoints, unselected.Takes|hunt.Replicas
	if !e.Workload.Deployed() { // a plan knows too little of the user's Service to change more of it
		return all
	}
	patch("other policy", "externalTrafficPolicy: "+map[bool]string{true: "Cluster", false: "Local"}[e.Workload.Local])
	exposed := core.Service("", "").WithSpec(core.ServiceSpec())
	if e.VIP.Expose(exposed); kube.ValueOf(exposed.Spec.Type) == corev1.ServiceTypeLoadBalancer {
		patch("no load balancer", "type: ClusterIP")
	}
	if len(e.Workload.Ports) == 1 && e.Workload.OwnServer() && !e.Workload.Ports[0].UDP {
		patch("another port", "ports: [{ port: 80, name: first }, { port: 81, name: second }]")
	}
	return all
}

const ofAPIServer = "of the API server"

// endangersUndo reports whether the API server may be down just when a fault has to be undone through it, which would taint
// the cluster. A drain takes as long as its pods do, and the kubelet waits ever longer to restart what keeps being killed.
func endangersUndo(s record.Scenario) bool {
	drained, kills := false, 0
	for _, f := range s.Faults {
		if drained = drained || f.Kind == "node_drain"; f.Variant == ofAPIServer {
			if kills += max(f.Repeat, 1); drained || kills > 1 {
				return true
			}
		}
	}
	return false
}

// strands reports whether a drain would leave the policy Local without a replica where it needs one, which no load balancer
// can mend. Replicas do not return to a node after its drain.
func strands(e experiment.Experiment, kind string) bool {
	spare := len(e.Workload.Nodes) - 1
	return kind == "node_drain" && e.Workload.Local && (e.VIP.Stranding != "" || spare < min(e.Workload.Replicas, 2))
}
