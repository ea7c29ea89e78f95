package cluster

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Timers are Kubernetes' settings that decide how long it takes to route around a failure.
type Timers struct {
	// The node grace period is from LeastGrace to MostGrace. They differ if the version is not known.
	LeastGrace, MostGrace time.Duration
	// MonitorPeriod is the time between two of the node controller's checks.
	MonitorPeriod time.Duration
	// Heartbeat is the time between two renewals of a node's Lease, and StatusUpdate that between two
	// of a kubelet's looks at its node's status.
	Heartbeat, StatusUpdate time.Duration
	// EndpointBatch is how long the EndpointSlice controller holds a pod's change back.
	EndpointBatch time.Duration
	// ProxySync is kube-proxy's minimum sync period.
	ProxySync time.Duration
	// ControllerLease is the controller manager's lease duration, and EtcdElection etcd's election time-out.
	ControllerLease, EtcdElection time.Duration
	// Unknown says why the timers may be other than the defaults, which the fields then have.
	Unknown string
}

// DefaultTimers returns those of a kind cluster of any version.
func DefaultTimers() Timers {
	return Timers{
		LeastGrace: 40 * time.Second, MostGrace: 50 * time.Second, MonitorPeriod: 5 * time.Second,
		Heartbeat: 10 * time.Second, StatusUpdate: 10 * time.Second, ProxySync: time.Second,
		ControllerLease: 15 * time.Second, EtcdElection: time.Second,
	}
}

// longerGraceSince is the minor version of Kubernetes that raised the default node grace period.
const longerGraceSince = 32

// Timers returns those that follow from the tag of the node image and from the patches.
func (c Cluster) Timers() Timers {
	t := DefaultTimers()
	if minor, known := MinorOf(c.NodeImage); known {
		if minor < longerGraceSince {
			t.MostGrace = t.LeastGrace
		} else {
			t.LeastGrace = t.MostGrace
		}
	}
	config, err := c.kubeadmConfig()
	if err != nil {
		t.Unknown = err.Error()
		return t
	}
	config.proxy.Mode = cmp.Or(config.proxy.Mode, c.ProxyMode)
	patched, err := t.patched(config)
	if err != nil {
		t.Unknown = err.Error()
		return t
	}
	if !c.HasKubeProxy() {
		patched.Unknown = "the models are for kube-proxy, and the cluster has none"
	}
	return patched
}

func (t Timers) patched(config kubeadmConfig) (Timers, error) {
	controller, etcd := config.cluster.ControllerManager.ExtraArgs, config.cluster.Etcd.Local.ExtraArgs
	for _, flag := range []struct {
		timer *time.Duration
		value *string
		unit  string
	}{
		{&t.LeastGrace, controller["node-monitor-grace-period"], ""},
		{&t.MostGrace, controller["node-monitor-grace-period"], ""},
		{&t.MonitorPeriod, controller["node-monitor-period"], ""},
		{&t.EndpointBatch, controller["endpointslice-updates-batch-period"], ""},
		{&t.ControllerLease, controller["leader-elect-lease-duration"], ""},
		{&t.EtcdElection, etcd["election-timeout"], "ms"},
	} {
		if flag.value == nil {
			continue
		}
		d, err := time.ParseDuration(*flag.value + flag.unit)
		if err != nil || d < 0 {
			return t, errUnreadablePatch
		}
		*flag.timer = d
	}
	if t.MonitorPeriod == 0 {
		return t, errUnreadablePatch
	}
	if seconds := config.kubelet.NodeLeaseDurationSeconds; seconds != nil && *seconds > 0 {
		t.Heartbeat = time.Duration(*seconds) * time.Second / 4
	}
	t.StatusUpdate = orDefault(config.kubelet.NodeStatusUpdateFrequency, t.StatusUpdate)
	proxy := config.proxy
	byMode := map[string]*metav1.Duration{"iptables": proxy.IPTables.MinSyncPeriod, "nftables": proxy.NFTables.MinSyncPeriod, "ipvs": proxy.IPVS.MinSyncPeriod}
	t.ProxySync = orDefault(byMode[proxy.Mode], t.ProxySync)
	return t, nil
}

// orDefault takes zero for unset, as Kubernetes does in a component's configuration.
func orDefault(d *metav1.Duration, fallback time.Duration) time.Duration {
	if d == nil || d.Duration <= 0 {
		return fallback
	}
	return d.Duration
}
