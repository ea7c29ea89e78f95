package fault

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/agent"
	"vlab/internal/cluster"
	"vlab/internal/predict"
	"vlab/schema"
)

var (
	injectScript = schema.String("inject", "Commands for `sh -e` that put the fault in place. Each of the three scripts may take 30 s.").Required().Late().Check(checkScript)
	undoScript   = schema.String("undo", "Commands that end the fault. "+
		"They must be harmless if the fault is only partly in place, or not in place at all.").Required().Late().Check(checkScript)
	proofScript = schema.String("proof", "Commands that fail before the injection and succeed after it. "+
		"Without `proof`, vlab checks only that `inject` succeeded.").Late().Check(checkScript)
)

func checkScript(text string) error {
	if strings.TrimSpace(text) == "" || strings.ContainsRune(text, 0) {
		return errors.New(`it must be shell commands, such as "true"`)
	}
	return nil
}

func script() Kind {
	return Kind{
		Name: "script",
		Doc: "Your own shell commands run on one node, or on several at once. Use it for a failure that no other fault covers. " +
			"The commands run as root, and see the node's file system, network and processes. " +
			"In a cell with one environment, the scripts can refer to that environment's attributes, such as `${kube_vip.lb.address}`.\n\n" +
			"The scripts get these variables. A variable is empty if the lab has no such value.\n\n" +
			"- `VLAB_VIP` is the VIP. In a dual-stack lab, it is the IPv4 one.\n" +
			"- `VLAB_HOLDER` is the Kubernetes name of the node that had the VIP when the fault was injected.\n" +
			"- `VLAB_HOLDER_IP` is that node's address. In a dual-stack lab, it is the IPv4 one.\n" +
			"- `VLAB_VIP6` and `VLAB_HOLDER_IP6` are the IPv6 addresses.\n\n" +
			"vlab checks and undoes the fault with your scripts:",
		Proof: "On each node, `proof` failed before the fault, and succeeds now.",
		Undo:  "vlab runs `undo`. If `proof` still succeeds after the heal, the report has a finding.",
		Args:  []schema.Field{node, nodeList, injectScript, undoScript, proofScript},
		Resolve: func(args *schema.Values, in Scene) (Fault, hcl.Diagnostics) {
			nodes, diags := in.nodes(args)
			return Fault{
				Target: quoted(nodes), Nodes: nodes, MayIsolate: true, Model: predict.Unknown,
				Arm: func(ctx context.Context, env Env) (*Injection, error) {
					return armScript(ctx, env, in.Cluster, nodes, args)
				},
			}, diags
		},
	}
}

func armScript(ctx context.Context, env Env, in cluster.Cluster, nodes []string, args *schema.Values) (*Injection, error) {
	var vips, holderIPs []netip.Addr
	if env.VIP != nil {
		vips = env.VIP.Addresses
	}
	if env.Holder != "" {
		holderIPs = env.addresses(env.Holder)
	}
	action := func(script schema.Attr[string]) agent.Action {
		a := shell(script.Get(args))
		a.Env = slices.Concat(variables("VLAB_VIP", vips), variables("VLAB_HOLDER_IP", holderIPs), []string{"VLAB_HOLDER=" + in.Container(env.Holder)})
		return a
	}
	injection := &Injection{Actions: map[string]NodeActions{}}
	for _, node := range nodes {
		injection.Actions[node] = NodeActions{Inject: []agent.Action{action(injectScript)}, Undo: []agent.Action{action(undoScript)}, Untried: true}
	}
	if !proofScript.IsSet(args) {
		return injection, nil
	}
	proof := action(proofScript)
	injection.Proof = func(ctx context.Context) error {
		return onAll(nodes, func(node string) error { return env.run(ctx, node, proof) })
	}
	injection.Gone = func(ctx context.Context) error {
		return onAll(nodes, func(node string) error {
			if env.run(ctx, node, proof) == nil {
				return fmt.Errorf("the script's proof succeeds on %q", node)
			}
			return nil
		})
	}
	if err := injection.Gone(ctx); err != nil {
		return nil, mistake("%w before the fault. It must fail then, and again after the undo", err)
	}
	return injection, nil
}

// variables sets one to the first of some addresses, and one that ends in 6 to that of IPv6.
func variables(name string, ips []netip.Addr) []string {
	var first, v6 string
	for _, ip := range ips {
		if first = cmp.Or(first, ip.String()); ip.Is6() {
			v6 = ip.String()
		}
	}
	return []string{name + "=" + first, name + "6=" + v6}
}
