package cell

import (
	"slices"

	"vlab/internal/probe"
	"vlab/providers/internal/cell/observe"
	"vlab/providers/internal/cell/predict"
)

// situation tells the models what an experiment's fault meets.
func situation(e observe.Experiment) predict.Situation {
	taken, controlPlanes, w := e.Takes, e.Cluster.ControlPlanes(), e.Workload
	s := predict.Situation{
		ControlPlane: slices.ContainsFunc(controlPlanes, taken), Quorum: 2*len(without(controlPlanes, e.Fault.Takes)) > len(controlPlanes),
		Replicas: slices.ContainsFunc(e.Workload.Nodes, taken), Local: e.Workload.Local,
		OutsideClients: e.Clients.Nodes == nil, ClientEvery: e.Clients.Every, ClientTimeout: e.Clients.Timeout, Hold: e.Hold,
		ByName: e.Clients.ByName, Pooled: e.Clients.Pooled, PlainHTTP: e.Clients.Protocol == probe.HTTP,
		Hinted: w.WantsHints(), Spread: w.Replicas > 1 && len(w.Nodes) > 1 && len(without(w.Nodes, e.Fault.Takes)) > 0,
		Workload: predict.Workload{
			Replicas: w.Replicas, Readiness: predict.Probe(w.Readiness), Liveness: predict.Probe(w.Liveness), PreStop: w.PreStop, Grace: w.Grace,
		},
	}
	if vip := e.VIP; vip != nil {
		s.Timers, s.Holder, s.OfAPI = new(vip.Timers()), taken(vip.Holder()), vip.ControlPlane()
		s.Candidates = len(without(without(vip.Nodes(), e.Fault.Takes), []string{vip.Holder()}))
		s.Replicas = s.Replicas && !s.OfAPI
		if s.Local { // the holder has the first replica, and the other candidates have the rest
			s.Stranded = !vip.PerService() && e.Workload.Replicas < len(vip.Nodes())
			s.Candidates = min(s.Candidates, e.Workload.Replicas-1)
		}
	}
	return s
}
