// Package observe performs runs on a live cluster and records what happens.
package observe

import (
	"math"
	"slices"
	"time"

	"vlab/internal/fault"
	"vlab/internal/lab"
	"vlab/internal/predict"
	"vlab/schema"
)

// Experiment is a cell on one of its environments.
type Experiment struct {
	Environment schema.Addr
	Cluster     lab.Cluster
	// VIP is nil if clients use a ClusterIP.
	VIP *lab.KubeVIP

	// Title names the fault and its target.
	Title string
	Fault fault.Fault
	// Hold is zero if the fault lasts until clients have recovered.
	Hold time.Duration
	// The fault is injected Repeat times, one Every after the other.
	Repeat int
	Every  time.Duration
	Model  predict.Model

	Workload Workload
	Clients  Clients
	// usersReplicas is how many a session has found behind the user's Service.
	usersReplicas int
}

// margin is added to each limit that comes from a model, so that a slower system is measured and
// not cut off at the very edge of its band.
const margin = 10 * time.Second

// Takes reports whether the fault acts on a node.
func (e Experiment) Takes(node string) bool { return slices.Contains(e.Fault.Takes, node) }

// Settle is how long successes must last to count as recovery. It takes so many requests that chance does not lead
// them all past one bad replica.
func (e Experiment) Settle() time.Duration {
	const chance = 1e-6
	requests := 5.0
	if replicas := float64(max(e.Workload.Replicas, e.usersReplicas)); replicas > 1 {
		requests = math.Ceil(math.Log(chance) / math.Log(1-1/replicas))
	}
	return max(2*time.Second, 2*e.Clients.Timeout, time.Duration(requests)*e.Clients.Every)
}

// holdLimit is the longest that the fault stays in place.
func (e Experiment) holdLimit() time.Duration {
	if e.Hold > 0 {
		return e.Hold
	}
	return e.Model.Longest + e.Settle() + margin
}

// healLimit is the longest wait for recovery after the undo.
func (e Experiment) healLimit() time.Duration { return e.Model.LongestHeal + e.Settle() + 2*margin }

// Period is the span that a run's random delay is drawn from: a whole number of both the retry
// period and the ARP interval if that is short, so that the fault meets each at an even chance of
// any phase.
func (e Experiment) Period() time.Duration {
	if e.VIP == nil {
		return e.Cluster.Timers().Heartbeat
	}
	t := e.VIP.Timers()
	longer := max(t.Retry, t.ARP)
	for period := longer; period <= 3*longer; period += longer {
		if period%t.Retry == 0 && period%t.ARP == 0 {
			return period
		}
	}
	return 3 * longer
}

// Estimate returns about how long it takes to set up and perform that many runs.
func (e Experiment) Estimate(runs int) time.Duration {
	const setUp = 5 * time.Second
	hold, rest := e.Model.Typical+e.Settle(), e.Clients.Timeout
	if e.Hold > 0 {
		hold = e.Hold + time.Duration(e.Repeat-1)*e.Every
	}
	var moveBack time.Duration
	if e.VIP != nil {
		rest, moveBack = rest+e.VIP.Timers().ARP/2, 3*time.Second+e.VIP.Timers().Retry
	}
	if !e.Model.Moves {
		moveBack = 0
	}
	return setUp + time.Duration(runs)*(moveBack+rest+e.Period()/2+hold+max(e.Model.TypicalHeal, e.Settle()))
}
