package explain

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"vlab/internal/judge"
	"vlab/internal/record"
)

// settings looks up what a series was measured with, for one run and one of its clients.
type settings struct {
	series *record.Series
	// cell has the cell's arguments, and group names the client's block among them.
	cell  map[string]string
	group string
	// own is set if the announcer is one that the user installs.
	withVIP, own bool
}

func newSettings(series *record.Series, run *record.Run, client string) settings {
	return settings{
		series: series, cell: series.Inputs[series.Address.String()],
		group: run.GroupOf(client).Name, withVIP: run.Holder != "", own: run.Environment.Type == "vip",
	}
}

// balancer returns the first of some arguments that the load balancer has.
func (s settings) balancer(names ...string) Setting {
	for _, name := range names {
		if value, ok := s.series.BalancerSetting(name); ok {
			return Setting{Name: name, Value: value}
		}
	}
	return Setting{}
}

// route returns the timer by which a router notices a lost next hop.
func (s settings) route() Setting {
	if timer := s.balancer("bgp.bfd", "bgp.hold_time"); timer.Name != "" {
		return timer
	}
	return Setting{Name: "bgp.hold_time"}
}

func (s settings) client(name string) Setting {
	return Setting{Name: "clients." + name, Value: s.series.ClientsSetting(s.group, name)}
}

// fromOutside reports whether the client reaches the VIP through its holder. On a node, kube-proxy takes the request at once.
func (s settings) fromOutside() bool {
	from, _ := strconv.Unquote(s.client("from").Value)
	return s.withVIP && from != "nodes" && from != "pods"
}

// announcer stands for the timers of a load balancer that has no Lease. vlab does not read those of the user's own.
func (s settings) announcer() Setting {
	if s.own {
		return Setting{Name: "timers", Of: "your announcer"}
	}
	return Setting{}
}

// kindOf returns the kind of an injection's fault. In format 1 only the series has it.
func (s settings) kindOf(in record.Injection) string {
	words := strings.FieldsFunc(in.Fault+" "+s.series.Fault, func(r rune) bool { return r == ' ' || r == ',' })
	return append(words, "")[0]
}

func (s settings) hold(kind string) Setting {
	return Setting{Name: "fault.hold", Value: s.cell[fmt.Sprintf("fault[%q].hold", kind)]}
}

// workload returns an argument of vlab's own server, or what stands for it in the user's manifest.
func (s settings) workload(name, value, field string) Setting {
	if s.cell["workload.service"] != "" {
		return Setting{Name: field, Of: "your workload"}
	}
	return Setting{Name: "workload." + name, Value: value}
}

func (s settings) replicas() Setting {
	return s.workload("replicas", s.cell["workload.replicas"], "replicas")
}

// evenlyUsed returns the number of replicas, if each of the client's requests goes to any of them by chance.
func (s settings) evenlyUsed() (replicas int, ok bool) {
	replicas, err := strconv.Atoi(s.cell["workload.replicas"])
	byZone := s.cell["workload.topology"]+s.cell["workload.traffic_distribution"] != ""
	return replicas, err == nil && !byZone && s.cell["workload.traffic_policy"] == `"Cluster"` && s.client("connection").Value == `"new"`
}

func (s settings) preStop() Setting {
	return s.workload("pre_stop", s.cell["workload.pre_stop"], "preStop")
}

// removal returns what decides when a replica leaves the endpoints. The kubelet notices an exit by itself.
func (s settings) removal(kind string) Setting {
	if harmOf(kind) == exits {
		return Setting{}
	}
	return s.probe("readiness")
}

func (s settings) probe(name string) Setting {
	of := func(argument string) string { return argument + " = " + s.cell["workload."+name+"."+argument] }
	return s.workload(name, "{ "+of("period")+", "+of("failure_threshold")+" }", name+"Probe")
}

// longestRemoval is the time that a setting allows for the removal of a dead replica. It is a day if the record does not tell.
func (s settings) longestRemoval(by Setting) time.Duration {
	if band, ok := s.series.Predictions["endpoint_removal"]; ok && by == nodeGrace() {
		return time.Duration(band.High*float64(time.Second)) + slack
	}
	of := func(argument string) Setting { return Setting{Value: s.cell[by.Name+"."+argument]} }
	if failures, err := strconv.Atoi(of("failure_threshold").Value); err == nil {
		// A probe that hangs takes its timeout, and the first may have just begun.
		return time.Duration(failures+1)*max(durationOf(of("period")), durationOf(of("timeout"))) + 2*slack
	}
	return 24 * time.Hour
}

// longestSync is the time in which a kube-proxy that runs follows a change.
func (s settings) longestSync() time.Duration {
	const byDefault = time.Second + slack
	return max(byDefault, time.Duration(s.series.Predictions["propagation"].High*float64(time.Second))) + judge.Tolerance
}

func nodeGrace() Setting {
	return Setting{Name: "node-monitor-grace-period", Of: "kube-controller-manager"}
}

func syncPeriod() Setting { return Setting{Name: "minSyncPeriod", Of: "kube-proxy"} }

// durationOf is zero for a setting that is none.
func durationOf(s Setting) time.Duration {
	d, _ := time.ParseDuration(s.Value)
	return d
}
