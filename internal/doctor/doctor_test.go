package doctor

import (
	"strings"
	"testing"

	"vlab/internal/cluster"
	"vlab/internal/docker"
)

func threeNodes(id string) cluster.Cluster {
	return cluster.Cluster{ID: id, ProxyMode: "iptables", Members: []cluster.Node{{Name: "control-plane"}, {Name: "worker"}, {Name: "worker2"}}}
}

func running(c cluster.Cluster) (nodes []docker.Container) {
	for _, node := range c.Nodes() {
		nodes = append(nodes, docker.Container{Name: "kind-" + node, State: "running", Network: c.Network()})
	}
	return nodes
}

func TestCheck(t *testing.T) {
	a, b, c := threeNodes("a"), threeNodes("b"), threeNodes("c")
	two := Plans{Coming: []cluster.Cluster{a, b}}
	ipvs, small := threeNodes("d"), threeNodes("e")
	ipvs.ProxyMode, small.Members = "ipvs", small.Members[:1]
	mixed := Plans{Coming: []cluster.Cluster{small, a, ipvs}, AtOnce: 1}
	for title, tc := range map[string]struct {
		plans      Plans
		nodes      []docker.Container
		edit       func(*machine)
		check      string
		status     Status
		textAndFix string
	}{
		"one cluster":        {plans: Plans{Coming: []cluster.Cluster{a}}, check: "inotify instances", status: OK, textAndFix: "52 of 128"},
		"two clusters":       {plans: two, check: "inotify instances", status: Warning},
		"beside another":     {plans: two, nodes: running(c), check: "inotify instances", status: Failed, textAndFix: "156 of 128 Run sudo sysctl fs.inotify.max_user_instances=512"},
		"replacing that one": {plans: Plans{Coming: two.Coming, Going: []cluster.Cluster{c}}, nodes: running(c), check: "inotify instances", status: Warning},
		"Docker in a VM":     {plans: two, edit: func(m *machine) { m.inotifyInstances = 0 }, check: "inotify instances", status: Unknown},
		"few watches":        {plans: two, edit: func(m *machine) { m.inotifyWatches = 500 }, check: "inotify watches", status: Failed, textAndFix: "max_user_watches"},
		"little memory":      {plans: two, edit: func(m *machine) { m.MemTotal = 2 << 30 }, check: "memory", status: Failed, textAndFix: "2.1 GiB of 2.0 GiB"},
		"full disk":          {plans: two, edit: func(m *machine) { m.freeDisk = 1 << 30 }, check: "disk", status: Failed, textAndFix: "/var/lib/docker"},
		"disk already taken": {nodes: running(c), edit: func(m *machine) { m.freeDisk = 1 << 30 }, check: "disk", status: OK},
		"old Docker":         {edit: func(m *machine) { m.ServerVersion = "19.03.15" }, check: "engine", status: Failed},
		"cgroup v1":          {edit: func(m *machine) { m.CgroupVersion = "1" }, check: "cgroups", status: Warning},
		"rootless on v1":     {edit: func(m *machine) { m.CgroupVersion, m.SecurityOptions = "1", []string{"name=rootless"} }, check: "cgroups", status: Failed},

		"the largest at a time": {plans: mixed, check: "inotify instances", status: OK, textAndFix: "52 of 128"},
		"a mode that is there":  {plans: two, check: "kube-proxy", status: OK, textAndFix: "supports iptables and nftables"},
		"a mode that is not": {
			plans: mixed, check: "kube-proxy", status: Failed,
			textAndFix: `kube_proxy_mode "ipvs" Run Docker on a kernel with CONFIG_IP_VS, or choose "iptables" or "nftables".`,
		},
		"only on a cluster that goes": {plans: Plans{Going: []cluster.Cluster{ipvs}}, check: "kube-proxy", status: OK},
		"a mode that may be there":    {plans: mixed, edit: func(m *machine) { delete(m.proxySupport, "ipvs") }, check: "kube-proxy", status: Unknown, textAndFix: "supports ipvs cannot"},
		"a kernel in a VM":            {edit: func(m *machine) { m.proxySupport = nil }, check: "kube-proxy", status: Unknown},
	} {
		t.Run(title, func(t *testing.T) {
			m := machine{
				Info:             docker.Info{ServerVersion: "28.2.2", OSType: "linux", CgroupVersion: "2", MemTotal: 16 << 30, DockerRootDir: "/var/lib/docker"},
				inotifyInstances: 128, inotifyWatches: 8192, freeDisk: 100 << 30,
				proxySupport: map[string]bool{"iptables": true, "nftables": true, "ipvs": false},
			}
			if tc.edit != nil {
				tc.edit(&m)
			}
			var got Finding
			for _, f := range check(m, demandOf(tc.plans, tc.nodes)) {
				if f.Check == tc.check {
					got = f
				}
				if (f.Status == Warning || f.Status == Failed) != (f.Fix != "") {
					t.Errorf("exactly the problems need a fix: %+v", f)
				}
			}
			if got.Status != tc.status || !strings.Contains(got.Text+" "+got.Fix, tc.textAndFix) {
				t.Errorf("got %+v, want %s with %q", got, tc.status, tc.textAndFix)
			}
		})
	}
}
