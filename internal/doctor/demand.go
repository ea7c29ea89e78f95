package doctor

import (
	"cmp"
	"slices"
	"strings"

	"vlab/internal/cluster"
	"vlab/internal/docker"
)

// footprint is what nodes take of a machine. Memory and disk are in bytes.
type footprint struct {
	instances, watches, memory, disk int64
}

// footprintOf returns a node's share, as measured during a cell. docs/measurements.md has the method.
func footprintOf(controlPlane bool) footprint {
	const mib = 1 << 20
	if controlPlane {
		return footprint{instances: 26, watches: 160, memory: 680 * mib, disk: 890 * mib}
	}
	return footprint{instances: 13, watches: 100, memory: 200 * mib, disk: 540 * mib}
}

func (f footprint) plus(g footprint) footprint {
	return footprint{f.instances + g.instances, f.watches + g.watches, f.memory + g.memory, f.disk + g.disk}
}

// demand is the footprint of the kind nodes that will stay, whoever made them, and of the new ones.
type demand struct {
	running, coming footprint
	// proxyModes has those of the new clusters, sorted.
	proxyModes []string
	// kubelets is set only on cgroup v1, for it may take a look into an image.
	kubelets []kubelet
}

func demandOf(plans Plans, nodes []docker.Container) (d demand) {
	for _, node := range nodes {
		if node.Running() && !slices.ContainsFunc(plans.Going, func(c cluster.Cluster) bool { return node.Network == c.Network() }) {
			d.running = d.running.plus(footprintOf(strings.Contains(node.Name, "-"+cluster.ControlPlane)))
		}
	}
	largest := slices.SortedFunc(slices.Values(plans.Coming), func(a, b cluster.Cluster) int { return cmp.Compare(len(b.Nodes()), len(a.Nodes())) })
	if plans.AtOnce > 0 {
		largest = largest[:min(plans.AtOnce, len(largest))]
	}
	for _, c := range largest {
		for _, node := range c.Nodes() {
			d.coming = d.coming.plus(footprintOf(cluster.IsControlPlane(node)))
		}
	}
	for _, c := range plans.Coming {
		if c.HasKubeProxy() {
			d.proxyModes = append(d.proxyModes, c.ProxyMode)
		}
	}
	slices.Sort(d.proxyModes)
	d.proxyModes = slices.Compact(d.proxyModes)
	return d
}
