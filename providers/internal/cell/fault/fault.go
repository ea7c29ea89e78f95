// Package fault has the ways to break a lab, one to a file.
package fault

import (
	"context"
	"time"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/probe"
	"vlab/providers/internal/cell/predict"
	"vlab/providers/internal/lab"
	"vlab/providers/internal/wait"
	"vlab/schema"
)

// Kind is what the label of a fault block picks.
type Kind struct {
	Name string
	// Doc says what happens. It and the next three make the fault's entry in docs/faults.md.
	Doc, Proof, Undo, Model string
	Args                    []schema.Field
	// Aim finds the fault's target.
	Aim func(args *schema.Values, in Scene) (Fault, hcl.Diagnostics)
}

// Kinds returns all kinds of fault.
func Kinds() []Kind {
	return []Kind{
		zoneLoss(), linkDown(), nodeReboot(), apiPartition(), apiStall(), processKill(), processFreeze(),
		handover(), leaseDelete(), leaseSteal(),
		script(), none(),
	}
}

// Fault is a fault with its target.
type Fault struct {
	// Target says what it is aimed at, if the kind leaves a choice.
	Target string
	// Takes has the nodes that clients stay off, and with a VIP replicas too.
	Takes []string
	Model func(predict.Situation) predict.Model
	// Arm readies one injection, and changes nothing. It fails if there is no target, or if the proof
	// would hold already and so could not be believed.
	Arm func(context.Context, Bench) (*Injection, error)
}

// Injection is one use of a fault. Of its functions, only Proof must be set.
type Injection struct {
	// Kept has what is done on each node. The undo is journalled first, and the node's probe performs
	// it when the fault ends or expires.
	Kept map[string]Kept
	// Do is vlab's own part, which comes after that. The fault is in place when it returns.
	Do func(context.Context) error
	// Proof returns nil if the fault is seen to be in place. It does not take the injection's word.
	Proof func(context.Context) error
	// PowerCycle has the nodes that are killed and started in place of their undo.
	PowerCycle []string
}

// Kept is a fault's actions on one node.
type Kept struct {
	Inject, Undo []probe.Action
	// Untried keeps vlab from trying the undo beforehand, which for its own faults is harmless.
	Untried bool
}

// Bench is a fault's hands and eyes.
type Bench interface {
	Conn() *lab.Conn
	// Service names the one that the clients use.
	Service() lab.Name
	// Run performs an action that needs no undo.
	Run(ctx context.Context, node string, action probe.Action) error
	Processes(ctx context.Context, node string) ([]probe.Process, error)
	// Reachable reports whether a node accepts a connection from outside the cluster.
	Reachable(ctx context.Context, node string) (bool, error)
	// Connects reports whether one node gets a connection to a port of another.
	Connects(ctx context.Context, from, to string, port int) (bool, error)
}

// onEach gives all the nodes the same actions.
func onEach(nodes []string, inject, undo []probe.Action) map[string]Kept {
	kept := map[string]Kept{}
	for _, node := range nodes {
		kept[node] = Kept{Inject: inject, Undo: undo}
	}
	return kept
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
