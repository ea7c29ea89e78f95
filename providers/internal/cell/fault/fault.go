// Package fault has the ways to break a lab, one to a file.
package fault

import (
	"context"
	"time"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/probe"
	"vlab/providers/internal/cell/predict"
	"vlab/providers/internal/lab"
	"vlab/schema"
)

// Kind is what the label of a fault block picks.
type Kind struct {
	Name, Doc string
	Args      []schema.Field
	// Aim finds the fault's target. vip is nil if the cell is on a cluster.
	Aim func(args *schema.Values, cluster lab.Cluster, vip *lab.KubeVIP) (Fault, hcl.Diagnostics)
}

// Kinds returns all kinds of fault.
func Kinds() []Kind { return []Kind{zoneLossKind()} }

// Fault is a fault with its target.
type Fault interface {
	// String names the fault and its target.
	String() string
	// Nodes returns the nodes that it acts on.
	Nodes() []string
	Model(predict.Situation) predict.Model

	// Absent returns nil if Proof would find nothing, so that Proof can be believed.
	Absent(context.Context, Bench) error
	Inject(context.Context, Bench) error
	// Proof returns nil if the fault is seen to be in place. It does not take Inject's word.
	Proof(context.Context, Bench) error
}

// Bench is a fault's hands and eyes.
type Bench interface {
	// Keep performs inject on the nodes. It has journalled undo before, and performs it when the
	// fault ends or expires.
	Keep(ctx context.Context, nodes []string, inject, undo []probe.Action) error
	// Reachable reports whether a node accepts a connection from outside the cluster in time.
	Reachable(ctx context.Context, node string, within time.Duration) (bool, error)
	// Frozen reports whether a process of that name is stopped on a node.
	Frozen(ctx context.Context, node, process string) (bool, error)
}
