package cluster

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func clusterWith(image string, patches ...string) Cluster {
	return Cluster{NodeImage: image, ProxyMode: "iptables", Patches: patches}
}

func TestGraceFollowsTheTag(t *testing.T) {
	for image, want := range map[string][2]float64{
		"kindest/node:v1.31.9":             {40, 40},
		"kindest/node:v1.32.0":             {50, 50},
		"kindest/node:v1.30.0@sha256:abcd": {40, 40},
		"localhost:5000/node:1.34.3-mine":  {50, 50},
		"kindest/node@sha256:abcd":         {40, 50},
		"kindest/node:latest":              {40, 50},
		"team/node:v1.2.0":                 {40, 50},
	} {
		if got := clusterWith(image).Timers(); [2]float64{got.LeastGrace.Seconds(), got.MostGrace.Seconds()} != want {
			t.Errorf("%s: the grace period is %s to %s, want %v s", image, got.LeastGrace, got.MostGrace, want)
		}
	}
}

func controllerArgs(args string) string {
	return "{kind: ClusterConfiguration, controllerManager: {extraArgs: " + args + "}}"
}

func TestTimersFollowThePatches(t *testing.T) {
	const s = time.Second
	asMap, asList := controllerArgs("{node-monitor-grace-period: 20s}"), controllerArgs("[{name: node-monitor-grace-period, value: 2m}]")
	grace := func(d time.Duration) func(*Timers) {
		return func(t *Timers) { t.LeastGrace, t.MostGrace = d, d }
	}
	unchanged := func(*Timers) {}
	for title, c := range map[string]struct {
		patches []string
		edit    func(*Timers)
	}{
		"v1beta3":           {[]string{asMap}, grace(20 * s)},
		"v1beta4":           {[]string{asList}, grace(120 * s)},
		"the last wins":     {[]string{asList, asMap}, grace(20 * s)},
		"another flag":      {[]string{asMap, controllerArgs("[{name: v, value: '4'}]")}, grace(20 * s)},
		"removed":           {[]string{asMap, controllerArgs("{node-monitor-grace-period: null}")}, unchanged},
		"a second document": {[]string{"kind: InitConfiguration\n---\n# nothing\n---\n" + asMap}, grace(20 * s)},
		"another component": {[]string{"{kind: ClusterConfiguration, scheduler: {extraArgs: {leader-elect-lease-duration: 1m}}}"}, unchanged},
		"the controllers": {
			[]string{controllerArgs("{node-monitor-period: 2s, endpointslice-updates-batch-period: 3s, leader-elect-lease-duration: 1m}")},
			func(t *Timers) { t.MonitorPeriod, t.EndpointBatch, t.ControllerLease = 2*s, 3*s, 60*s },
		},
		"etcd": {
			[]string{"{kind: ClusterConfiguration, etcd: {local: {extraArgs: {election-timeout: '5000'}}}}"},
			func(t *Timers) { t.EtcdElection = 5 * s },
		},
		"the kubelet": {
			[]string{"{kind: KubeletConfiguration, nodeLeaseDurationSeconds: 16, nodeStatusUpdateFrequency: 30s}"},
			func(t *Timers) { t.Heartbeat, t.StatusUpdate = 4*s, 30*s },
		},
		"kube-proxy":          {[]string{"{kind: KubeProxyConfiguration, iptables: {minSyncPeriod: 9s}}"}, func(t *Timers) { t.ProxySync = 9 * s }},
		"a mode that is idle": {[]string{"{kind: KubeProxyConfiguration, nftables: {minSyncPeriod: 9s}}"}, unchanged},
		"a patched mode": {
			[]string{"{kind: KubeProxyConfiguration, mode: nftables, nftables: {minSyncPeriod: 9s}}"},
			func(t *Timers) { t.ProxySync = 9 * s },
		},
	} {
		want := DefaultTimers()
		c.edit(&want)
		if diff := cmp.Diff(want, clusterWith("node", c.patches...).Timers()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", title, diff)
		}
	}
}

func TestUnknownTimersSayWhyAndQuoteNothing(t *testing.T) {
	for want, c := range map[string]Cluster{
		"digest":      {Withheld: true},
		"cannot read": clusterWith("node", controllerArgs("{node-monitor-grace-period: swordfish}")),
		"folder":      clusterWith("node", "{kind: JoinConfiguration, patches: {directory: /swordfish}}"),
		"apiVersion":  clusterWith("node", "kind: InitConfiguration\n---\n{apiVersion: swordfish, kind: ClusterConfiguration}"),
	} {
		if got := c.Timers().Unknown; !strings.Contains(got, want) || strings.Contains(got, "swordfish") {
			t.Errorf("the reason is %q, want %q", got, want)
		}
	}
}
