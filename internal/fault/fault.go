// Package fault has the ways to break a lab, one to a file.
package fault

import (
	"context"
	"fmt"
	"time"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/balancer"
	"vlab/internal/images"
	"vlab/internal/predict"
	"vlab/schema"
)

// Kind is what the label of a fault block picks.
type Kind struct {
	Name string
	// Doc says what happens. It and the next three make the fault's entry in docs/faults.md.
	Doc, Proof, Undo, Model string
	Args                    []schema.Field
	// Destructive is set if the cluster is unfit for use afterwards.
	Destructive bool
	// Complete, if set, fills in the defaults that depend on the VIP, which may be nil.
	Complete func(args *schema.Values, vip *balancer.VIP)
	Resolve  Resolver
}

// Fault returns the one that a block of this kind describes.
func (k Kind) Fault(args *schema.Values, in Scene) (Fault, hcl.Diagnostics) {
	f, diags := k.Resolve(args, in)
	f.Kind, f.Destructive = k.Name, k.Destructive
	return f, diags
}

// Resolver checks a fault's arguments and finds its target.
type Resolver func(args *schema.Values, in Scene) (Fault, hcl.Diagnostics)

// Kinds returns the faults that work with any load balancer. They can name the processes of the given ones.
func Kinds(programs ...string) []Kind {
	return []Kind{
		zoneLoss(), linkDown(), ipPartition(), nodeReboot(), apiPartition(), apiStall(), processKill(programs), processFreeze(programs), addressRemoval(),
		podDelete(), scaleIn(), rollingUpdate(), serviceUpdate(), nodeDrain(), crash(), livenessRestart(), cannotServe(), appStall(), cpuThrottle(),
		reset(), blackhole(), silentPeer(), latency(), packetLoss(), dnsBlackhole(), idle(),
		nodeKiller(), upgradeKind(), script(), none(),
	}
}

// Fault is a fault with its target.
type Fault struct {
	// Kind is the name of its kind, and Target says what it hits if that leaves a choice.
	Kind, Target string
	// Nodes has those that it acts on.
	Nodes []string
	// OfReplicas is set if it hurts replicas that the user did not name, and so must hit one that clients use.
	OfReplicas bool
	// Isolates is set if nothing on its nodes gets through, so that clients must stay off them too.
	// MayIsolate is set if only a look can tell.
	Isolates, MayIsolate bool
	// OnLink is set if the nodes that it isolates run on, and ARP and NDP pass. What they answer is then their own doing.
	OnLink bool
	// DefaultHold is for a fault from which no client recovers.
	DefaultHold time.Duration
	// Rounds is set if the fault repeats by its nature, and its undo is a part of it.
	Rounds *Rounds
	// Stays is set if its undo is no part of what is measured, and so comes only after the run.
	Stays bool
	// Destructive is its kind's.
	Destructive bool
	// Image, if set, is one that the nodes must have.
	Image images.Image

	Model func(predict.Situation) predict.Model
	// Prepare, if set, does once what is too slow for Arm. It disturbs nothing.
	Prepare func(context.Context, Env) error
	// Arm readies one injection, and changes nothing. It fails if there is no target, or if the proof
	// would hold already and so could not be believed.
	Arm func(context.Context, Env) (*Injection, error)
}

// String names the kind and the target.
func (f Fault) String() string {
	if f.Target == "" {
		return f.Kind
	}
	return f.Kind + " of " + f.Target
}

// Rounds is the time from one round's undo to the next round.
type Rounds struct {
	Pause, Jitter time.Duration
}

// Mistake is an error from Arm that lies in the lab, so that another run would meet it again.
type Mistake struct{ error }

func mistake(format string, args ...any) error { return Mistake{fmt.Errorf(format, args...)} }
