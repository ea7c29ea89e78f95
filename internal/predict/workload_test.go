package predict_test

import (
	"testing"
	"time"

	"vlab/internal/agent"
	"vlab/internal/predict"
)

// served is a cell on a cluster, with vlab's own server at its defaults.
func served() predict.Situation {
	return predict.Situation{
		Quorum: true, Client: plainHTTP(), Persistent: 3, Replicas: true, Spread: true,
		FewestLost: 1, MostLost: 1, Settle: 2 * s, Cluster: recent(),
		Workload: predict.Workload{Replicas: 2, Readiness: predict.Probe{s, s, 3}, Liveness: predict.Probe{5 * s, s, 3}, Grace: 30 * s},
	}
}

func pooled(x *predict.Situation)     { x.Client.Reuse = agent.Pooled }
func paused(x *predict.Situation)     { x.Workload.PreStop = 2 * s }
func ownService(x *predict.Situation) { x.Workload = predict.Workload{} }

func unknownTimers(x *predict.Situation) { x.Cluster.Unknown = "a digest" }

func TestReplicaModels(t *testing.T) {
	leaving := func(n int) func(predict.Situation) predict.Model {
		return func(x predict.Situation) predict.Model { return predict.Departure(x, n) }
	}
	removed, unharmed := ends{"endpoint_removal": {0, 0.5}, "propagation": {0, 1.5}}, downFor(ends{"failures": {}}, 0, 0)
	restarted := ends{"restarts": {1, 1}, "outage": {0, 4.5}}
	// The third failed probe comes after 2 to 3 s, and a second later if each has to time out.
	unready, hung := ends{"endpoint_removal": {2, 3.5}, "outage": {1.6, 4.5}}, ends{"endpoint_removal": {3, 4.5}, "outage": {2.6, 5.5}}
	eagerLiveness := func(x *predict.Situation) { x.Workload.Liveness = predict.Probe{s, s, 2} }
	checkModels(t, served, map[string]modelCase{
		"one leaves":          {leaving(1), asIs, with(removed, "outage", 0, 1.5), ""},
		"after a pause":       {leaving(1), paused, downFor(with(removed, "failures", 0, 0), 0, 0), ""},
		"too short a pause":   {leaving(1), func(x *predict.Situation) { x.Workload.PreStop = s }, with(removed, "outage", 0, 1.5), ""},
		"all leave":           {leaving(2), paused, removed, "no replica is left"},
		"pooled clients":      {leaving(1), pooled, removed, "pooled"},
		"routed by zone":      {leaving(1), func(x *predict.Situation) { x.Hinted = true }, removed, "where it is"},
		"the policy Local":    {leaving(1), func(x *predict.Situation) { x.Local = true }, removed, "where it is"},
		"the user's replicas": {leaving(1), ownService, removed, "your Service"},
		"a slow kube-proxy": {
			leaving(1), func(x *predict.Situation) { paused(x); x.Cluster.ProxySync = 5 * s },
			ends{"endpoint_removal": {0, 0.5}, "propagation": {0, 5.5}, "outage": {0, 5.5}}, "",
		},
		"batched endpoints": {
			leaving(1), func(x *predict.Situation) { x.Cluster.EndpointBatch = 2 * s },
			ends{"endpoint_removal": {0, 2.5}, "propagation": {0, 1.5}, "outage": {0, 3.5}}, "",
		},
		"unknown timers": {leaving(1), unknownTimers, ends{}, "a digest"},
		"one vanishes":   {predict.Vanishing, paused, with(removed, "outage", 0, 1.5), ""},

		"a rollout":            {predict.Rollout, asIs, ends{}, "do not decide"},
		"a paused rollout":     {predict.Rollout, func(x *predict.Situation) { paused(x); x.Workload.Replicas = 1 }, unharmed, ""},
		"another's rollout":    {predict.OtherRollout, paused, ends{}, "does not know"},
		"a paused drain":       {predict.Drain, paused, unharmed, ""},
		"all on the one node":  {predict.Drain, func(x *predict.Situation) { paused(x); x.Spread = false }, ends{}, "do not decide"},
		"a crash":              {predict.Crash, asIs, restarted, ""},
		"the only one crashes": {predict.Crash, func(x *predict.Situation) { x.Workload.Replicas = 1 }, ends{"restarts": {1, 1}}, "no replica is left"},
		"the user's crashes":   {predict.Crash, ownService, ends{}, "your Service"},
		"liveness fails":       {predict.FailedLiveness, asIs, restarted, ""},
		"starved":              {predict.Starved, asIs, ends{}, "how much work"},

		"unready":               {predict.Unready, eagerLiveness, unready, ""},
		"refusing":              {predict.Refusing, asIs, unready, ""},
		"hung":                  {predict.Hung, asIs, hung, ""},
		"patient probes":        {predict.Hung, func(x *predict.Situation) { x.Workload.Readiness.Timeout = 2 * s }, ends{"endpoint_removal": {6, 7.5}, "outage": {5.6, 8.5}}, ""},
		"one of many":           {predict.Unready, func(x *predict.Situation) { x.Workload.Replicas = 20 }, with(unready, "outage", 0, 4.5), ""},
		"unready, and pooled":   {predict.Unready, pooled, ends{"endpoint_removal": {2, 3.5}}, "pooled"},
		"restarted first":       {predict.Refusing, eagerLiveness, ends{}, "liveness"},
		"too short a hold":      {predict.Unready, func(x *predict.Situation) { x.Hold = 4 * s }, ends{}, "hold"},
		"a hold that is enough": {predict.Unready, func(x *predict.Situation) { x.Hold = 5 * s }, unready, ""},
		"the user's hangs":      {predict.Hung, ownService, ends{}, "your Service"},
	})
}

func TestNetworkModels(t *testing.T) {
	delayed := func(x predict.Situation) predict.Model {
		return predict.Delayed(x, 100*time.Millisecond, 20*time.Millisecond)
	}
	unharmed := ends{"failures": {}}
	checkModels(t, served, map[string]modelCase{
		"two late packets":    {delayed, asIs, with(unharmed, "latency_p99", 0.16, 0.29), ""},
		"one of many":         {delayed, func(x *predict.Situation) { x.Workload.Replicas = 11 }, unharmed, ""},
		"impatient clients":   {delayed, func(x *predict.Situation) { x.Client.Timeout = s / 4 }, ends{}, "time out"},
		"an impatient probe":  {delayed, func(x *predict.Situation) { x.Workload.Liveness.Timeout = s / 4 }, ends{}, "time out"},
		"another protocol":    {delayed, func(x *predict.Situation) { x.Client.Protocol = agent.GRPC }, ends{}, "HTTP/1.1"},
		"pooled clients":      {delayed, pooled, ends{}, "pooled"},
		"a slow node":         {predict.SlowNode, asIs, ends{}, "slow node"},
		"no DNS, by name":     {predict.NoDNS, func(x *predict.Situation) { x.ByName, x.Hold = true, 6*s }, downFor(nil, 6, 6.5), ""},
		"no DNS, by address":  {predict.NoDNS, asIs, unharmed, ""},
		"no DNS, pooled":      {predict.NoDNS, func(x *predict.Situation) { x.ByName, x.Client.Reuse = true, agent.Pooled }, ends{}, "looks a name up"},
		"no DNS for the user": {predict.NoDNS, ownService, ends{}, "looks a name up"},
		"idle":                {predict.Idle, pooled, unharmed, ""},
		"the user's is idle":  {predict.Idle, ownService, ends{}, "your Service"},
	})
}

func TestNodeModels(t *testing.T) {
	noticed := ends{"node_not_ready": {39.6, 55.4}}
	removed := with(noticed, "endpoint_removal", 39.6, 55.4)
	checkModels(t, served, map[string]modelCase{
		"a lost replica":        {predict.LinkDown, asIs, with(removed, "outage", 39.2, 56.4), ""},
		"a lost zone":           {predict.ZoneLoss, asIs, with(removed, "outage", 39.2, 56.4), ""},
		"every replica is lost": {predict.LinkDown, func(x *predict.Situation) { x.Spread = false }, removed, ""},
		"pooled clients":        {predict.LinkDown, pooled, removed, "pooled"},
		"an empty node":         {predict.LinkDown, func(x *predict.Situation) { x.Replicas = false }, noticed, ""},
		"a frozen kubelet":      {frozenKubelet, asIs, downFor(removed, 0, 0), ""},
		"a partition":           {predict.Partition, asIs, downFor(removed, 0, 0), ""},
		"a partition, by name":  {predict.Partition, func(x *predict.Situation) { x.ByName = true }, removed, "DNS"},
		"one of many":           {predict.LinkDown, func(x *predict.Situation) { x.Workload.Replicas = 20 }, with(removed, "outage", 0, 56.4), ""},
		"patched timers": {
			predict.LinkDown, func(x *predict.Situation) {
				x.Cluster.LeastGrace, x.Cluster.MostGrace, x.Cluster.MonitorPeriod, x.Cluster.Heartbeat = 100*s, 100*s, 3*s, 5*s
			},
			ends{"node_not_ready": {94.8, 105.4}, "endpoint_removal": {94.8, 105.4}, "outage": {94.4, 106.4}}, "",
		},
		"nodes that flap at rest": {predict.LinkDown, func(x *predict.Situation) { x.Cluster.Heartbeat = time.Minute }, ends{}, "two heartbeats"},
		"unknown timers":          {predict.LinkDown, unknownTimers, ends{}, "a digest"},
		"too short a hold":        {predict.LinkDown, func(x *predict.Situation) { x.Hold = 56 * s }, ends{}, "55.4s"},
		"a control plane":         {predict.LinkDown, func(x *predict.Situation) { x.ControlPlane = true }, ends{}, "control plane"},
		"random reboots":          {predict.Killer, asIs, ends{}, "chance"},
		"an upgrade":              {func(x predict.Situation) predict.Model { return predict.Upgrade(x, 3) }, asIs, ends{}, "upgrade"},
		"a script":                {predict.Unknown, asIs, ends{}, "script"},
		"nothing":                 {predict.Nothing, asIs, downFor(ends{"failures": {}}, 0, 0), ""},
	})
}
