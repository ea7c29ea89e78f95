package fault

import (
	"context"
	"errors"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/kube"
	"vlab/internal/phrase"
	"vlab/internal/predict"
	"vlab/schema"
)

var count = schema.Int("count", "How many replicas to remove.", 1, 100).Default(1)

func podDelete() Kind {
	return Kind{
		Name:  "pod_delete",
		Doc:   "Replicas are deleted gracefully, and their controller replaces them. It stands for `kubectl delete pod`.",
		Proof: "The API server shows the replicas terminating.",
		Model: "The replicas stop being endpoints within 0.5 s. Requests can fail for up to 1.5 s, until the nodes' rules follow. " +
			"With a `pre_stop` of 2 s or more, no request fails.",
		Args:    []schema.Field{count},
		Resolve: resolveDeparture(armDelete),
	}
}

func resolveDeparture(arm func(env Env, n int) (*Injection, error)) Resolver {
	return func(args *schema.Values, in Scene) (Fault, hcl.Diagnostics) {
		n, diags := count.Get(args), in.needWorkload(args)
		if in.Workload.Replicas > 0 && n > in.Workload.Replicas {
			diags = append(diags, args.Errorf(count, "Too few replicas", "The workload has only %s.", phrase.Count(in.Workload.Replicas, "replica")))
		}
		return Fault{
			Target: phrase.Count(n, "replica"), OfReplicas: true,
			Model: func(s predict.Situation) predict.Model { return predict.Departure(s, n) },
			Arm:   func(_ context.Context, env Env) (*Injection, error) { return arm(env, n) },
		}, diags
	}
}

func armDelete(env Env, n int) (*Injection, error) {
	pods, err := pick(env, n)
	whole := len(staying(env))
	return &Injection{
		Do: func(ctx context.Context) (err error) {
			for _, pod := range pods {
				err = errors.Join(err, kube.Delete(ctx, env.Conn.Client.Core.Pods(pod.Namespace), pod.Name))
			}
			return err
		},
		Replicas: pods, Proof: allLeaving(env, pods), Work: until(func() error { return replaced(env, pods, whole) }),
	}, err
}
