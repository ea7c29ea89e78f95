package workload

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// HasHints reports whether the ready replicas have zone hints. A user's Service may ask for them too.
func (w *Workload) HasHints() bool {
	return !w.None && slices.ContainsFunc(w.backend.families, func(family corev1.IPFamily) bool { return allHinted(w.endpointsOf(w.Name(), family)) })
}

// Strays returns the nodes of the replicas that a node's rules have, although the hints are for other zones.
func (w *Workload) Strays(node string, rules []string) (nodes []string) {
	for _, family := range w.backend.families {
		nodes = append(nodes, strays(w.endpointsOf(w.Name(), family), node, w.conn.Cluster.Zone(node), rules)...)
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

func allHinted(ready []endpoint) bool {
	return len(ready) > 0 && !slices.ContainsFunc(ready, func(e endpoint) bool { return len(e.hints) == 0 })
}

// strays follows kube-proxy, which uses all replicas unless each has hints and one is for its zone. A replica on the
// node itself is also in the rules for the traffic policy Local.
func strays(ready []endpoint, node, zone string, rules []string) (nodes []string) {
	forZone := func(e endpoint) bool { return slices.Contains(e.hints, zone) }
	if !allHinted(ready) || !slices.ContainsFunc(ready, forZone) {
		return nil
	}
	for _, e := range ready {
		if !forZone(e) && e.node != node && slices.Contains(rules, e.ip) {
			nodes = append(nodes, e.node)
		}
	}
	return nodes
}
