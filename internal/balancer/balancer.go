// Package balancer says what an experiment needs of a load balancer. Each package below it is one.
package balancer

import (
	"context"
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"

	"vlab/internal/agent"
	"vlab/internal/cluster"
	"vlab/internal/kube"
	"vlab/internal/monitor"
	"vlab/internal/predict"
	"vlab/internal/record"
)

// Margin is added to what the timers allow, so that a slow system is not taken for a broken one.
const Margin = 10 * time.Second

// VIP is an address, and the load balancer that gives it to a node.
type VIP struct {
	Balancer
	// Program names the load balancer, and is what a fault calls its process.
	Program string
	// Addresses has one for each family, IPv4 first. They are invalid while a plan does not know them.
	Addresses []netip.Addr
	// Routed is set if nodes advertise the VIP to a router, and ECMP if all that can serve do so at once.
	Routed, ECMP bool
	// Addressless is set if an owner answers for the VIP without having it on its interface, as under MetalLB.
	Addressless bool
	// NoLease is set if no Lease says who has the VIP.
	NoLease bool
	// ChecksThroughBackOff is set if the driver's check waits for a standby that its kubelet has yet to restart. Otherwise
	// the heal does.
	ChecksThroughBackOff bool
	// Nodes can own the VIP. Holder does when a run starts, and is the default target of faults.
	Nodes  []string
	Holder string
	// OfAPI is set if the VIP is the API server's, and not a Service's.
	OfAPI bool
	// Stranding is empty if only a node with a replica can win the VIP under the policy Local. Otherwise it tells the
	// user why another can, and what to change.
	Stranding string
	// Unmodelled names a setting of the load balancer that the models do not cover, if it has one.
	Unmodelled string
	// Untimed says why its timers are not known, if so. Its stages are then limits, and give no band.
	Untimed string

	// Announce is the pause between two of an owner's announcements, or zero if it does not repeat them.
	Announce time.Duration
	// Period is a time in which a fault meets every phase of the load balancer's timers.
	Period time.Duration
	// MoveBack is about how long a reset takes after the VIP has moved.
	MoveBack time.Duration
}

// Balancer is one install of a load balancer.
type Balancer interface {
	predict.Balancer
	// Expose makes a Service ask for the VIP.
	Expose(*core.ServiceApplyConfiguration)
	// CheckTwin returns an error if it would serve a user's Service otherwise than one that it exposes for the same pods.
	CheckTwin(user *corev1.Service) error
	// Pods returns those that run it.
	Pods(*cluster.Conn) []*corev1.Pod
	// Restart has new pods take the place of all, and removes what the old ones have left. There is no Service then. It may
	// leave some pods for a reset to start.
	Restart(context.Context, *cluster.Conn) error
	// Open starts to follow it on a live cluster, before the Service exists.
	Open(context.Context, Env) (Driver, error)
}

// Driver resets and watches a load balancer on a live cluster. Its queries are safe for concurrent use. What it has to
// repair, it adds to the run's findings.
type Driver interface {
	// Reset brings the VIP back to where runs start, and returns when it is settled there and atRest is nil. That
	// gets the time since which it has been. If the lab does not get there, the error is a [wait.Timeout] or [Unsettled].
	Reset(ctx context.Context, run *record.Run, atRest func(since agent.Time) error) error
	// Record opens a recording with the state that the driver's later events change.
	Record()

	// Owners returns the nodes that should have the VIP by the load balancer's own account, sorted.
	Owners() []string
	// Moved reports whether clients have been sent elsewhere since a moment.
	Moved(since agent.Time) bool
	// Reachable returns nil if the VIP is served as it should be, leaving aside nodes that clients cannot reach.
	Reachable(unreachable []string) error
	// Settled returns nil if the owners alone have the VIP, and have shown since a moment that they live.
	Settled(since time.Time) error

	// CheckFailover finds out, after a run, whether the VIP could move again.
	CheckFailover(context.Context, *record.Run) error
	// Close leaves the install as it was found. The Service is gone by then.
	Close(context.Context) error
}

// Unsettled is the error of a reset that cannot bring the VIP to rest.
type Unsettled struct{ Err error }

func (u Unsettled) Error() string { return u.Err.Error() }

// Env gives a driver access to the cluster and to what is seen from outside.
type Env struct {
	Conn    *cluster.Conn
	Monitor *monitor.Monitor
	Agents  Agents
	Service Service
}

// Standbys returns those of some nodes that should be able to follow an owner.
func (env Env) Standbys(nodes []string, owner string) []string {
	return slices.DeleteFunc(cluster.Without(nodes, owner), func(node string) bool { return !env.Service.ServesFrom(node) })
}

// Agents are vlab's programs in containers.
type Agents interface {
	// Try calls the agent on a node. If the work fails, the reply says so.
	Try(ctx context.Context, node string, call agent.Call) (agent.Reply, error)
	// Reconnect has the clients empty their pools, and returns when they did.
	Reconnect(context.Context) (agent.Time, error)
	// ForgetNeighbours has the outside clients, or their router, ask anew which MAC has the VIP.
	ForgetNeighbours(context.Context) error
}

// Service is the one that the clients use.
type Service interface {
	Name() kube.Name
	// ServesFrom reports whether requests that arrive at a node can reach a replica.
	ServesFrom(node string) bool
}
