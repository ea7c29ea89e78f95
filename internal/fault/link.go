package fault

import (
	"context"
	"strconv"
	"time"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/monitor"
	"vlab/internal/predict"
	"vlab/schema"
)

var nodeOrReplica = schema.String(node.Name(), "The node to hit. With a VIP, the default is the holder. "+
	"Without a VIP, the default is to hit one replica instead of a node.")

// link is the way to a node from outside, or to a replica from its node.
type link struct {
	node    string
	replica *replica
}

// ends returns who connects over the link, and where to in each family.
func (l link) ends(env Env) (from string, to []peer) {
	if l.replica != nil {
		return l.node, l.replica.at(env)
	}
	return monitor.Outside, env.at(l.node, kubeletPort)
}

// resolveLink finds the target of a fault that makes a link worse. Clients never recover from that, so it has a hold.
func resolveLink(args *schema.Values, in Scene, ofNode, ofReplica func(predict.Situation) predict.Model,
	arm func(context.Context, Env, link) (*Injection, error),
) (f Fault, diags hcl.Diagnostics) {
	if in.VIP == nil && !node.IsSet(args) {
		f, diags = onReplica(ofReplica, func(ctx context.Context, env Env, r replica) (*Injection, error) {
			if r.Spec.HostNetwork {
				return nil, mistake("the replica %s has its node's address", r.Name)
			}
			return arm(ctx, env, link{r.node, &r})
		})(args, in)
		f.Target = "a replica"
	} else {
		var name string
		name, diags = in.node(args)
		f = Fault{Target: strconv.Quote(name), Nodes: []string{name}, Model: ofNode}
		f.Arm = func(ctx context.Context, env Env) (*Injection, error) { return arm(ctx, env, link{node: name}) }
	}
	f.DefaultHold = 10 * time.Second
	return f, diags
}
