// Package fault has the ways to break a lab, one to a file.
package fault

import (
	"context"
	"fmt"
	"time"

	"github.com/hashicorp/hcl/v2"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"vlab/internal/agent"
	"vlab/internal/predict"
	"vlab/internal/wait"
	"vlab/schema"
)

// Kind is what the label of a fault block picks.
type Kind struct {
	Name string
	// Doc says what happens. It and the next three make the fault's entry in docs/faults.md.
	Doc, Proof, Undo, Model string
	Args                    []schema.Field
	// Aim finds the fault's target.
	Aim aimer
}

type aimer func(args *schema.Values, in Scene) (Fault, hcl.Diagnostics)

// Kinds returns all kinds of fault.
func Kinds() []Kind {
	return []Kind{
		zoneLoss(), linkDown(), nodeReboot(), apiPartition(), apiStall(), processKill(), processFreeze(),
		handover(), leaseDelete(), leaseSteal(),
		podDelete(), scaleIn(), rollingUpdate(), nodeDrain(), crash(), livenessRestart(), cannotServe(), appStall(), cpuThrottle(),
		reset(), blackhole(), silentPeer(), latency(), dnsBlackhole(), idle(),
		nodeKiller(), upgradeKind(), script(), none(),
	}
}

// Fault is a fault with its target.
type Fault struct {
	// Target says what it is aimed at, if the kind leaves a choice.
	Target string
	// Takes has the nodes that it acts on.
	Takes []string
	// OfReplicas is set if it hurts replicas that the user did not name, and so must hit one that clients use.
	OfReplicas bool
	// Cuts is set if nothing on those nodes gets through, so that clients must stay off them too.
	// MayCut is set if only a look can tell.
	Cuts, MayCut bool
	// Hold is the default for a fault from which no client recovers.
	Hold time.Duration
	// Rounds is set if the fault repeats by its nature, and its undo is a part of it.
	Rounds *Rounds
	// Spends is set if the cluster is unfit for use afterwards.
	Spends bool

	Model func(predict.Situation) predict.Model
	// Prepare, if set, does once what is too slow for Arm. It disturbs nothing.
	Prepare func(context.Context, Bench) error
	// Arm readies one injection, and changes nothing. It fails if there is no target, or if the proof
	// would hold already and so could not be believed.
	Arm func(context.Context, Bench) (*Injection, error)
}

// Mistake is an error from Arm that lies in the lab, so that another run would meet it again.
type Mistake struct{ error }

func mistake(format string, args ...any) error { return Mistake{fmt.Errorf(format, args...)} }

// Rounds is the time from one round's undo to the next round.
type Rounds struct {
	Pause, Jitter time.Duration
}

// Injection is one use of a fault. Any field may be unset.
type Injection struct {
	// Kept has what is done on each node. The undo is journalled first, and the node's probe performs
	// it when the fault ends or expires.
	Kept map[string]Kept
	// Do is vlab's own part, which comes after that. The fault is in place when it returns.
	Do func(context.Context) error
	// Proof returns nil if the fault is seen to be in place. It does not take the injection's word.
	Proof func(context.Context) error
	Work  Work
	// Undo is vlab's own part of the undo, for a fault that expires by itself.
	Undo func(context.Context) error
	// PowerCycle has the nodes that are killed and started in place of their undo.
	PowerCycle []string
	// Nodes has those that it acts on, if they are not the ones that the fault takes.
	Nodes []string
	// NeedsReplica is set if it is in vain on nodes without one.
	NeedsReplica bool
	// Replicas has the pods that are hit, by the end of Proof. If it is nil, it is those on the fault's nodes.
	Replicas []*corev1.Pod
}

// Work returns when a fault that is a piece of work is done, or else a [wait.Timeout] at the limit.
// The undo waits for it, whatever the hold.
type Work func(ctx context.Context, limit time.Duration) error

// Kept is a fault's actions on one node.
type Kept struct {
	Inject, Undo []agent.Action
	// Untried keeps vlab from trying the undo beforehand, which for its own faults is harmless.
	Untried bool
}

// onEach gives all the nodes the same actions.
func onEach(nodes []string, inject, undo []agent.Action) map[string]Kept {
	kept := map[string]Kept{}
	for _, node := range nodes {
		kept[node] = Kept{Inject: inject, Undo: undo}
	}
	return kept
}

// onAll checks nodes at once, since a check that waits for silence takes its time.
func onAll(nodes []string, check func(node string) error) error {
	var group errgroup.Group
	for _, node := range nodes {
		group.Go(func() error { return check(node) })
	}
	return group.Wait()
}

// soon makes a proof of a condition that may take a moment to come true.
func soon(condition func(context.Context) error) func(context.Context) error {
	return within(10*time.Second, condition)
}

func within(limit time.Duration, condition func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		return wait.Until(ctx, limit, "its effect", func() error { return condition(ctx) })
	}
}
