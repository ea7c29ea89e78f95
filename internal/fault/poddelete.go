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

var count = schema.Int("count", "How many replicas leave.", 1, 100).Default(1)

func podDelete() Kind {
	return Kind{
		Name:  "pod_delete",
		Doc:   "Replicas are deleted, gracefully, and their owner replaces them.",
		Proof: "The watch shows them stopping.",
		Undo:  "None is needed.",
		Model: "Replicas that leave.",
		Args:  []schema.Field{count},
		Aim:   aimDeparture(armDelete),
	}
}

func aimDeparture(arm func(bench Bench, n int) (*Injection, error)) aimer {
	return func(args *schema.Values, in Scene) (Fault, hcl.Diagnostics) {
		n, diags := count.Get(args), in.needWorkload(args)
		if in.Replicas > 0 && n > in.Replicas {
			diags = append(diags, args.Errorf(count, "Too few replicas", "The workload has only %s.", phrase.Count(in.Replicas, "replica")))
		}
		return Fault{
			Target: phrase.Count(n, "replica"), OfReplicas: true,
			Model: func(s predict.Situation) predict.Model { return predict.Departure(s, n) },
			Arm:   func(_ context.Context, bench Bench) (*Injection, error) { return arm(bench, n) },
		}, diags
	}
}

func armDelete(bench Bench, n int) (*Injection, error) {
	pods, err := pick(bench, n)
	whole := len(bench.Replicas())
	return &Injection{
		Do: func(ctx context.Context) (err error) {
			for _, pod := range pods {
				err = errors.Join(err, kube.Delete(ctx, bench.Conn().Client.Core.Pods(pod.Namespace), pod.Name))
			}
			return err
		},
		Replicas: pods, Proof: allLeaving(bench, pods), Work: until(func() error { return replaced(bench, pods, whole) }),
	}, err
}
