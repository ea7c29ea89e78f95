package cell

import (
	"slices"
	"time"

	"vlab/internal/agent"
	"vlab/internal/observe"
	"vlab/internal/predict"
)

// situation tells the models what an experiment's fault meets.
func situation(e observe.Experiment) predict.Situation {
	taken, controlPlanes, w := e.Takes, e.Cluster.ControlPlanes(), e.Workload
	s := predict.Situation{
		Cluster: e.Cluster.Timers(), Settle: e.Settle(), ReusesPorts: reusesPorts(e.Clients),
		ControlPlane: slices.ContainsFunc(controlPlanes, taken), Quorum: 2*len(without(controlPlanes, e.Fault.Takes)) > len(controlPlanes),
		Replicas: slices.ContainsFunc(e.Workload.Nodes, taken), Local: e.Workload.Local,
		OutsideClients: e.Clients.Nodes == nil, ClientEvery: e.Clients.Every, ClientTimeout: e.Clients.Timeout, Hold: e.Hold,
		ByName: e.Clients.ByName, Pooled: e.Clients.Pooled, PlainHTTP: e.Clients.Protocol == agent.HTTP,
		Hinted: w.WantsHints(), Spread: w.Replicas > 1 && len(w.Nodes) > 1 && len(without(w.Nodes, e.Fault.Takes)) > 0,
		Workload: predict.Workload{
			Replicas: w.Replicas, Readiness: predict.Probe(w.Readiness), Liveness: predict.Probe(w.Liveness), PreStop: w.PreStop, Grace: w.Grace,
		},
	}
	s.FewestLost, s.MostLost = lostReplicas(e)
	if vip := e.VIP; vip != nil {
		s.Timers, s.Holder, s.OfAPI = new(vip.Timers()), taken(vip.Holder()), vip.ControlPlane()
		s.Candidates = len(without(without(vip.Nodes(), e.Fault.Takes), []string{vip.Holder()}))
		s.Replicas = s.Replicas && !s.OfAPI
		if s.Local { // the holder has the first replica, and the other candidates have the rest
			empty := without(vip.Nodes(), append([]string{vip.Holder()}, w.Nodes...))
			s.Replicas = s.Replicas || s.Holder
			s.Stranded = !vip.PerService() && (w.Replicas < len(vip.Nodes()) || len(empty) > 0)
			s.Candidates = min(s.Candidates-len(without(empty, e.Fault.Takes)), w.Replicas-1)
		}
	}
	return s
}

// lostReplicas bounds the replicas on the fault's nodes. They are dealt out evenly, and of the rest
// the first goes to a node that the fault takes and the second to one that it spares.
func lostReplicas(e observe.Experiment) (fewest, most int) {
	w := e.Workload
	taken := len(w.Nodes) - len(without(w.Nodes, e.Fault.Takes))
	if taken == 0 {
		return 0, 0
	}
	even, rest := w.Replicas/len(w.Nodes)*taken, w.Replicas%len(w.Nodes)
	fewest = even + min(rest, 1)
	return fewest, max(fewest, even+min(rest-1, taken))
}

// reusesPorts reports whether a client goes through its source ports within the two minutes for which
// a node's NAT remembers a connection that got no answer.
func reusesPorts(c observe.Clients) bool {
	sharing := 1
	if len(c.Nodes) > 0 {
		sharing = max((c.Count+len(c.Nodes)-1)/len(c.Nodes), 1)
	}
	return time.Duration(agent.SharePorts(0, sharing).Count)*c.Every < 2*time.Minute
}
