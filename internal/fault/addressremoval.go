package fault

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/hashicorp/hcl/v2"
	corev1 "k8s.io/api/core/v1"

	"vlab/internal/agent"
	"vlab/internal/predict"
	"vlab/schema"
)

func addressRemoval() Kind {
	return Kind{
		Name: "address_removal",
		Doc: "The VIP is removed from the holder's interface, once. In a dual-stack lab, both VIPs are removed. " +
			"It stands for a network manager that reloads its configuration. " +
			"vlab refuses this fault under MetalLB and under BGP, which put no VIP on the interface.",
		Proof: "The node had the address before the fault, and has reported losing it.",
		Undo:  "None. The load balancer must add the address again.",
		Resolve: func(args *schema.Values, in Scene) (Fault, hcl.Diagnostics) {
			if in.VIP == nil {
				return Fault{}, hcl.Diagnostics{args.Errorf(nil, "No address to remove", "%s needs a cell with a VIP.", args.Label())}
			}
			if in.VIP.Addressless || in.VIP.Routed {
				return Fault{}, hcl.Diagnostics{args.Errorf(nil, "No address to remove",
					"In this mode %s puts the VIP on no node's eth0. To take its announcer away, use process_kill or process_freeze.", in.VIP.Program)}
			}
			return Fault{Nodes: []string{in.Holder}, Arm: armRemoval, Model: func(s predict.Situation) predict.Model {
				return predict.Unexplained(s, "it depends on when the load balancer looks at the interface")
			}}, nil
		},
	}
}

func armRemoval(_ context.Context, env Env) (*Injection, error) {
	holder, vips, before := env.Holder, env.VIP.Addresses, env.Monitor.Drops(env.Holder)
	if !slices.Contains(env.Monitor.Claimants(), holder) {
		return nil, errors.New("no holder has the VIP on its interface")
	}
	var removals []agent.Action
	for _, vip := range vips {
		removals = append(removals, agent.Action{Command: []string{"ip", "address", "flush", "dev", "eth0", "to", netip.PrefixFrom(vip, vip.BitLen()).String()}})
	}
	return &Injection{
		Nodes: []string{holder}, Replicas: []*corev1.Pod{}, Actions: onEach([]string{holder}, removals, nil),
		Proof: within(time.Second, func(context.Context) error {
			for i, dropped := range env.Monitor.Drops(holder) {
				if dropped == before[i] {
					return fmt.Errorf("the node %q has not lost the address %s", holder, vips[i])
				}
			}
			return nil
		}),
	}, nil
}
