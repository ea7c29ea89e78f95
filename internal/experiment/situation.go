package experiment

import (
	"slices"
	"time"

	"vlab/internal/agent"
	"vlab/internal/cluster"
	"vlab/internal/predict"
)

// Holder returns the node that has the VIP when a run starts, or "" without a VIP.
func (e Experiment) Holder() string {
	if e.VIP == nil {
		return ""
	}
	return e.VIP.Holder
}

// situation tells the models what a fault on some nodes meets. What is left of etcd and of the replicas depends on
// the other faults too.
func (e Experiment) situation(g Group, nodes []string, holder string, hold time.Duration) predict.Situation {
	taken := func(node string) bool { return slices.Contains(nodes, node) }
	controlPlanes, w, all := e.Cluster.ControlPlanes(), e.Workload, e.Scenario.Nodes()
	s := predict.Situation{
		Nodes: nodes, Cluster: e.Cluster.Timers(), Settle: e.settleOf(g), ReusesPorts: g.reusePorts(),
		ControlPlane: slices.ContainsFunc(controlPlanes, taken), Quorum: 2*len(cluster.Without(controlPlanes, all...)) > len(controlPlanes),
		Replicas: !w.None && slices.ContainsFunc(w.Nodes, taken), Local: w.Local && w.Service == nil,
		OutsideClients: g.Nodes == nil, Client: g.Load, Persistent: e.keepers(g), ByName: g.ByName, Datagrams: g.Datagrams(), Hold: hold,
		Hinted: w.WantsHints(), Spread: w.Replicas > 1 && len(w.Nodes) > 1 && len(cluster.Without(w.Nodes, all...)) > 0,
		Workload: predict.Workload{
			Replicas: w.Replicas, Readiness: w.Readiness, Liveness: w.Liveness, PreStop: w.PreStop, Grace: w.Grace,
		},
	}
	s.FewestLost, s.MostLost = e.lostReplicas(nodes)
	if e.VIP == nil {
		return s
	}
	others := cluster.Without(e.VIP.Nodes, holder)
	s.Balancer, s.Holder, s.OfAPI, s.Candidates = e.VIP, taken(holder), e.VIP.OfAPI, len(cluster.Without(others, nodes...))
	s.Stranded = s.OfAPI && len(cluster.Without(others, controlPlanes...)) > 0
	switch {
	case w.Local && w.Service != nil: // any node may be without one of the user's replicas
		s.Stranded = e.VIP.Stranding != ""
	case w.Local: // the holder has the first replica, and the other candidates have the rest
		empty := cluster.Without(others, w.Nodes...)
		s.Replicas = s.Replicas || s.Holder
		s.Stranded = e.VIP.Stranding != "" && (w.Replicas < len(e.VIP.Nodes) || len(empty) > 0)
		s.Candidates = min(s.Candidates-len(cluster.Without(empty, nodes...)), w.Replicas-1)
	}
	if e.VIP.ECMP {
		s.NextHops, s.LostHops = e.nextHops(nodes)
		s.Holder, s.Candidates = s.LostHops > 0, s.NextHops-s.LostHops
	}
	return s
}

// keepers counts a group's clients that keep their connections, in all families.
func (e Experiment) keepers(g Group) int {
	if !g.Keeps() {
		return 0
	}
	return g.Count * e.families()
}

// nextHops counts the nodes that advertise the VIP, and those of them that are among some. Under the policy Local
// only a node with a replica does, and the holder has the first.
func (e Experiment) nextHops(nodes []string) (int, int) {
	hops, w := e.VIP.Nodes, e.Workload
	if !w.Local || w.Service != nil {
		return len(hops), len(hops) - len(cluster.Without(hops, nodes...))
	}
	hops = slices.DeleteFunc(slices.Clone(hops), func(node string) bool { return node != e.VIP.Holder && !slices.Contains(w.Nodes, node) })
	all, spared := min(len(hops), w.Replicas), len(cluster.Without(hops, nodes...))
	if slices.Contains(nodes, e.VIP.Holder) { // the spared nodes get the next replicas
		return all, max(all-spared, 1)
	}
	return all, min(len(hops)-spared, all-1)
}

// lostReplicas bounds the replicas on some nodes. They are dealt out evenly, and of the rest
// the first goes to one of those nodes and the second to another.
func (e Experiment) lostReplicas(nodes []string) (fewest, most int) {
	w := e.Workload
	taken := len(w.Nodes) - len(cluster.Without(w.Nodes, nodes...))
	if taken == 0 {
		return 0, 0
	}
	even, rest := w.Replicas/len(w.Nodes)*taken, w.Replicas%len(w.Nodes)
	fewest = even + min(rest, 1)
	return fewest, max(fewest, even+min(rest-1, taken))
}

// reusePorts reports whether a client goes through its source ports within the two minutes for which
// a node's NAT remembers a connection that got no answer.
func (c Group) reusePorts() bool {
	sharing := 1
	if len(c.Nodes) > 0 {
		sharing = max((c.Count+len(c.Nodes)-1)/len(c.Nodes), 1)
	}
	return time.Duration(agent.SharePorts(0, sharing).Count)*c.Every < 2*time.Minute
}
