package fault

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/images"
	"vlab/internal/phrase"
	"vlab/internal/predict"
	"vlab/internal/upgrade"
	"vlab/schema"
)

var (
	upgradeTo    = schema.String("to", "The node image that has the new Kubernetes version.").Required().Check(images.CheckRef)
	upgradeNodes = schema.Strings("nodes", "The workers to upgrade after the control planes, in order. The default is all workers.")
)

func upgradeKind() Kind {
	return Kind{
		Name: "upgrade",
		Doc: "Kubernetes is upgraded in place with kubeadm: first the control planes and etcd, and then each worker after a drain. " +
			"It stands for a planned upgrade. " +
			"The cluster cannot be used again, so each cluster gets one run of this fault, after all its other cells.",
		Proof:       "The API servers and the kubelets reported another version before the fault, and report the new version at the end.",
		Undo:        "None. vlab marks the cluster as tainted, and the next `apply` replaces it.",
		Destructive: true,
		Args:        []schema.Field{upgradeTo, upgradeNodes},
		Resolve:     resolveUpgrade,
	}
}

func resolveUpgrade(args *schema.Values, in Scene) (_ Fault, diags hcl.Diagnostics) {
	to, nodes := upgradeTo.Get(args), upgradeNodes.Get(args)
	if to == in.Cluster.NodeImage {
		diags = append(diags, args.Errorf(upgradeTo, "Nothing to upgrade", "%s has that node image already.", in.Cluster.Addr))
	}
	for _, name := range nodes {
		if !slices.Contains(in.Cluster.Nodes(), name) {
			diags = append(diags, args.Errorf(upgradeNodes, "Unknown node", "%s has no node %q.%s", in.Cluster.Addr, name, phrase.Suggest(name, in.Cluster.Workers())))
		}
	}
	var staged *upgrade.Upgrade
	return Fault{
		Target: "the cluster to " + to,
		Model:  func(s predict.Situation) predict.Model { return predict.Upgrade(s, len(in.Cluster.Nodes())) },
		Prepare: func(ctx context.Context, env Env) (err error) {
			staged, err = upgrade.Prepare(ctx, env.Host, env.Conn, to, nodes)
			return err
		},
		Arm: func(ctx context.Context, env Env) (*Injection, error) {
			if staged.Proof(ctx) == nil {
				return nil, mistake("the cluster has the new version already")
			}
			return &Injection{Locks: []string{"the cluster's version"}, Work: func(ctx context.Context, limit time.Duration) error {
				ctx, cancel := context.WithTimeout(ctx, limit)
				defer cancel()
				if err := staged.Run(ctx, env.Doing); err != nil {
					// Half an upgrade is no measurement, so a time-out must not pass for a void run.
					return errors.New("the upgrade failed: " + err.Error())
				}
				return staged.Proof(ctx)
			}}, nil
		},
	}, diags
}
