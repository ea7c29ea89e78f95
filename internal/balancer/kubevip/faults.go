package kubevip

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/agent"
	"vlab/internal/fault"
	"vlab/internal/kube"
	"vlab/internal/predict"
	"vlab/internal/record"
	"vlab/internal/wait"
	"vlab/schema"
)

// Faults returns those that only kube-vip can have.
func Faults() []fault.Kind {
	return []fault.Kind{{
		Name: "handover",
		Doc: "kube-vip's pod on the holder is stopped gracefully, by removing a label from the node. " +
			"It stands for planned maintenance or a restart of kube-vip. " +
			"Time zero is when the pod has released the Lease, or has ended without releasing it. " +
			"Under BGP without an election, time zero is when the router has lost that node's route.",
		Proof: "The pod's process has ended.",
		Undo:  "vlab restores the label, and the node gets a pod again.",
		Model: "Another node takes the released Lease within 2.2 × `retry_period`. " +
			"The old holder keeps forwarding a Service's traffic, so the move costs a client at most one request. Every held TCP connection breaks.",
		Resolve: func(args *schema.Values, scene fault.Scene) (fault.Fault, hcl.Diagnostics) {
			in, diags := installIn(args, scene)
			if diags.HasErrors() {
				return fault.Fault{}, diags
			}
			return fault.Fault{Nodes: []string{scene.Holder}, Model: in.chooseModel().Handover, Arm: in.armHandover}, nil
		},
	}, {
		Name: "lease_delete",
		Doc: "kube-vip's Lease is deleted. The first kube-vip to notice creates the Lease again. " +
			"It stands for a careless `kubectl delete` or a cleanup job.",
		Proof:   "The API server shows that the Lease is gone, or is a new object.",
		Model:   "The VIP moves once or not at all. If it moves, two nodes claim it for up to `renew_deadline` + `retry_period`.",
		Resolve: onLease(func(in Install) fault.Fault { return fault.Fault{Model: in.leaseModel().Deletion, Arm: in.armDeletion} }),
	}, {
		Name: "lease_steal",
		Doc: "kube-vip's Lease is rewritten to name a holder that does not exist. " +
			"It stands for a second installation that takes the same Lease and then dies.",
		Proof: "The API server shows the made-up holder in the Lease.",
		Undo:  "None is needed. Nobody renews the stolen Lease, so it expires.",
		Model: "A node takes the Lease after `lease_duration` to `lease_duration` + 4.4 × `retry_period`. " +
			"The old holder may be the one that wins it.",
		Resolve: onLease(func(in Install) fault.Fault { return fault.Fault{Model: in.leaseModel().Theft, Arm: in.armTheft} }),
	}}
}

func installIn(args *schema.Values, scene fault.Scene) (Install, hcl.Diagnostics) {
	if scene.VIP != nil {
		if in, ok := scene.VIP.Balancer.(modelled); ok {
			return in.Install, nil
		}
	}
	return Install{}, hcl.Diagnostics{args.Errorf(nil, "No kube-vip to break", "%s needs a cell on a kube_vip.", args.Label())}
}

func onLease(resolve func(Install) fault.Fault) fault.Resolver {
	return func(args *schema.Values, scene fault.Scene) (fault.Fault, hcl.Diagnostics) {
		switch in, diags := installIn(args, scene); {
		case diags.HasErrors():
			return fault.Fault{}, diags
		case !in.elects():
			return fault.Fault{}, hcl.Diagnostics{args.Errorf(nil, "No Lease to break",
				`%s needs an election, and under BGP all nodes advertise this VIP. Use "handover" to stop one of them.`, args.Label())}
		default:
			return resolve(in), nil
		}
	}
}

var errVacant = errors.New("no node has the Lease")

// armHandover stops whoever has the Lease now, so that a flapping handover passes it back and forth.
func (in Install) armHandover(ctx context.Context, env fault.Env) (*fault.Injection, error) {
	holder, mover := env.Holder, NewMover(env.Conn, in, env.Workload.Name())
	switch {
	case holder == "" && in.elects():
		return nil, errVacant
	case holder == "":
		return nil, errors.New("no node advertises the VIP")
	}
	leads := func() bool {
		if in.elects() {
			return in.leaseFor(env.Workload.Name()).read(env.Conn).Holder == holder
		}
		return slices.Contains(slices.Concat(env.Monitor.Routes()...), holder)
	}
	process := fault.InPods(Name, slices.DeleteFunc(mover.pods(), kube.Leaving)...)
	pids, err := process.Running(ctx, env, holder)
	if err != nil {
		return nil, err
	}
	ended := func(ctx context.Context) error { return process.Ended(ctx, env, holder, pids) }
	keeper, restore := mover.restore(holder)
	return &fault.Injection{
		Nodes: []string{holder}, Locks: []string{fmt.Sprintf("kube-vip's pod on %q", holder)},
		Actions: map[string]fault.NodeActions{keeper: {Undo: []agent.Action{restore}}},
		Do: func(ctx context.Context) error {
			if err := mover.place(ctx, holder, false); err != nil {
				return err
			}
			// If neither happens, the proof says so.
			_ = wait.Until(ctx, predict.LongestStop, "kube-vip to stop", func() error {
				if !leads() {
					return nil
				}
				return ended(ctx)
			})
			return context.Cause(ctx)
		},
		Proof: fault.Soon(ended),
	}, nil
}

func (in Install) armDeletion(_ context.Context, env fault.Env) (*fault.Injection, error) {
	name := in.leaseFor(env.Workload.Name())
	before := name.object(env.Conn)
	if env.Holder == "" || before == nil {
		return nil, errVacant
	}
	return &fault.Injection{
		Do: func(ctx context.Context) error {
			return env.Conn.Client.DeleteLease(ctx, before.Namespace, before.Name)
		},
		Proof: fault.Soon(func(context.Context) error {
			if name.read(env.Conn).UID == before.UID {
				return errors.New("the Lease is still there")
			}
			return nil
		}),
	}, nil
}

func (in Install) armTheft(_ context.Context, env fault.Env) (*fault.Injection, error) {
	name := in.leaseFor(env.Workload.Name())
	lease := name.object(env.Conn)
	if env.Holder == "" || lease == nil {
		return nil, errVacant
	}
	return &fault.Injection{
		Do: func(ctx context.Context) error {
			return env.Conn.Client.GiveLease(ctx, lease.Namespace, lease.Name, record.Nobody)
		},
		Proof: fault.Soon(func(context.Context) error {
			if holder := name.read(env.Conn).Holder; holder != record.Nobody {
				return fmt.Errorf("the Lease names %q", holder)
			}
			return nil
		}),
	}, nil
}
