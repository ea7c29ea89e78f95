package run

import (
	"context"
	"sync"
	"time"

	"vlab/internal/agent"
	"vlab/internal/balancer"
	"vlab/internal/experiment"
	"vlab/internal/fault"
	"vlab/internal/journal"
	"vlab/internal/monitor"
	"vlab/internal/record"
)

// Parts is all that a run acts on and looks at.
type Parts struct {
	Cluster  Cluster
	Workload Workload
	// Balancer is nil if clients use a ClusterIP.
	Balancer balancer.Driver
	Agents   Agents
	Faults   Faults
	Watches  Watches
	// Taps is nil unless the cell keeps captures.
	Taps    Taps
	Journal Journal
	Monitor *monitor.Monitor
}

// Cluster is the nodes, and Kubernetes on them.
type Cluster interface {
	// ClearBackOff waits for the nodes, and clears what the kubelets remember of the last run. It adds the daemons
	// that it finds down to the run's findings.
	ClearBackOff(context.Context, *record.Run) error
	// RouteByZone restarts each kube-proxy that ignores the workload's zone hints, and adds that to the run's findings.
	RouteByZone(context.Context, *record.Run) error
	// NodesAlive is nil if the nodes are, and Healthy if the daemons on them are too.
	NodesAlive() error
	Healthy() error
	// Recovering returns a check that is nil once the cluster is healthy, and has shown so from now on.
	Recovering(context.Context) func() error
	// Restarts counts those of all containers, and reports whether a kubelet still holds one back.
	Restarts() (n int, pending bool)
	// PowerCycle kills a node and starts it again, and returns when it was started.
	PowerCycle(ctx context.Context, node string) (agent.Time, error)
	// WatchThroughBackOff is [wait.Watch], with more time for containers that have been failing for so long.
	WatchThroughBackOff(ctx context.Context, limit, failing time.Duration, over func() error) (unmet, err error)
}

// Workload is the replicas.
type Workload interface {
	// Reset puts them back on their nodes.
	Reset(context.Context) error
	// Enough is nil if as many are ready as at rest, and AtRest if all else is as it should be too.
	Enough() error
	AtRest() error
	Endpoints() (nodes, addresses []string)
}

// Agents are vlab's programs in containers.
type Agents interface {
	Call(ctx context.Context, node string, call agent.Call) (agent.Reply, error)
	// ForgetUnanswered has the nodes' NAT drop what may still lead to a lost replica.
	ForgetUnanswered(context.Context) error
	// Reconnect has the clients drop the connections that they keep, and returns when.
	Reconnect(context.Context) (agent.Time, error)
}

// Faults readies injections.
type Faults interface {
	// Arm changes nothing, except that it may have the clients connect anew if no other fault has come yet.
	Arm(ctx context.Context, f experiment.Fault, at fault.Moment, alone bool) (*fault.Injection, error)
}

// Watches pass what the API server reports to the monitor.
type Watches interface {
	// Record opens a recording with the state that later events change, and Logs ends it with those of the run.
	Record()
	Logs(context.Context, record.Marks)
}

// Taps capture the clients' packets.
type Taps interface {
	// Start hands packets to see, with the name of the client, node or router at which they were captured.
	Start(ctx context.Context, see func(tap string, packets []agent.Packet)) error
	// Stop returns once see has had the last. It counts the packets that were lost, and names the taps that ended early.
	Stop(context.Context) (dropped int, interrupted []string)
}

// Writer stores what a run observes.
type Writer interface {
	monitor.Writer
	// SaveCapture returns the name of the file.
	SaveCapture(pcapng []byte) (string, error)
}

// Journal stores the undos that a later vlab must finish if this one dies.
type Journal interface {
	Save([]journal.Entry) error
}

// Runner performs the runs of an experiment, one at a time.
type Runner struct {
	e experiment.Experiment
	Parts
	// persistent names the clients that keep their connections.
	persistent []string
	// tried has each step and node for which the undo is known to work.
	tried sync.Map
}

// NewRunner returns a runner over parts that are up.
func NewRunner(e experiment.Experiment, parts Parts) *Runner {
	r := &Runner{e: e, Parts: parts}
	for _, client := range e.EachClient() {
		if client.Keeps() {
			r.persistent = append(r.persistent, client.Name)
		}
	}
	return r
}

// Outline begins the summary of a run.
func (r *Runner) Outline() record.Run { return r.e.Outline() }
