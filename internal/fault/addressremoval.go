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
		Name:  "address_removal",
		Doc:   "The VIP is taken off the holder's interface, once, as a network manager does when it reloads.",
		Proof: "The node had the address, and has reported its loss.",
		Undo:  "There is none: the load balancer must put it back.",
		Resolve: func(args *schema.Values, in Scene) (Fault, hcl.Diagnostics) {
			if in.VIP == nil {
				return Fault{}, hcl.Diagnostics{args.Errorf(nil, "No address to remove", "%s needs a cell with a VIP.", args.Label())}
			}
			return Fault{Nodes: []string{in.Holder}, Arm: armRemoval, Model: func(s predict.Situation) predict.Model {
				return predict.Unexplained(s, "it depends on when the load balancer looks at the interface")
			}}, nil
		},
	}
}

func armRemoval(_ context.Context, env Env) (*Injection, error) {
	holder, vip, before := env.Holder, env.VIP.Addresses[0], env.Monitor.Dropped(env.Holder)
	if !slices.Contains(env.Monitor.Claimants(), holder) {
		return nil, errors.New("no holder has the VIP on its interface")
	}
	remove := agent.Action{Command: []string{"ip", "address", "flush", "dev", "eth0", "to", netip.PrefixFrom(vip, vip.BitLen()).String()}}
	return &Injection{
		Nodes: []string{holder}, Replicas: []*corev1.Pod{}, Actions: onEach([]string{holder}, []agent.Action{remove}, nil),
		Proof: within(time.Second, func(context.Context) error {
			if env.Monitor.Dropped(holder) == before {
				return fmt.Errorf("the node %q has kept the address", holder)
			}
			return nil
		}),
	}, nil
}
