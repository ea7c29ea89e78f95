package workload

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"vlab/internal/kube"
	"vlab/internal/phrase"
)

// WantsHints reports whether requests are to be routed by zone.
func (s Spec) WantsHints() bool { return s.AutoTopology || s.Distribution != "" }

// hinted returns nil if the workload asks for no hints, or each endpoint is hinted for its own zone.
func (w *Workload) hinted() error {
	if !w.WantsHints() {
		return nil
	}
	return w.inEachFamily(w.hintedForOwnZones)
}

func (w *Workload) hintedForOwnZones(endpoints []endpoint) error {
	i := slices.IndexFunc(endpoints, func(e endpoint) bool { return !slices.Equal(e.hints, []string{e.zone}) })
	if i < 0 {
		return nil
	}
	e, problem := endpoints[i], "has no zone hint"
	if len(e.hints) > 0 {
		problem = "is hinted for the zone " + phrase.And(phrase.Quoted(e.hints))
	}
	cause := "Kubernetes has set none: its version may not know this setting"
	if e.zone == "" {
		cause = "its node has no zone"
	} else if w.AutoTopology {
		cause = whyNoAutoHints(w.conn.View.Nodes.Where(kube.NodeReady), endpoints, w.conn.Cluster.Node)
	}
	return fmt.Errorf("the replica on %q %s, because %s", e.node, problem, cause)
}

// whyNoAutoHints follows the EndpointSlice controller, which gives each zone endpoints in proportion
// to its workers' CPU, and no hints at all if that would overload an endpoint by more than a fifth.
func whyNoAutoHints(ready []*corev1.Node, endpoints []endpoint, shortName func(string) string) string {
	milliCPU, replicas := map[string]int64{}, map[string]int{}
	for _, node := range ready {
		if _, controlPlane := node.Labels["node-role.kubernetes.io/control-plane"]; controlPlane {
			continue
		}
		zone := node.Labels[corev1.LabelTopologyZone]
		if zone == "" {
			return fmt.Sprintf("the node %q has no zone", shortName(node.Name))
		}
		milliCPU[zone] += node.Status.Allocatable.Cpu().MilliValue()
	}
	for _, e := range endpoints {
		replicas[e.zone]++
	}
	var shares []string
	for _, zone := range slices.Sorted(maps.Keys(milliCPU)) {
		shares = append(shares, fmt.Sprintf("%q has %s for %g CPUs", zone, phrase.Count(replicas[zone], "replica"), float64(milliCPU[zone])/1000))
	}
	switch cpus := slices.Collect(maps.Values(milliCPU)); {
	case len(cpus) < 2:
		return "the workers are in fewer than two zones"
	case len(endpoints) < len(cpus):
		return fmt.Sprintf("there are too few endpoints: %d for %d zones", len(endpoints), len(cpus))
	case slices.Min(cpus) != slices.Max(cpus):
		return "the zones have unequal CPU, and the replicas are not in that proportion: " + phrase.And(shares)
	default:
		return "the zones have equal CPU, and too few endpoints to share evenly: " + phrase.And(shares)
	}
}
