package fault

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"vlab/internal/kube"
	"vlab/internal/lab"
	"vlab/internal/predict"
	"vlab/schema"
)

var (
	deploymentName = regexp.MustCompile(`^([a-z0-9-]{1,63}/)?[a-z0-9][a-z0-9.-]{0,252}$`)
	deployment     = schema.String("deployment", "The Deployment, as `namespace/name`, or by its name in the Service's namespace. The default is the replicas' own.").
			Check(func(s string) error {
			if !deploymentName.MatchString(s) {
				return errors.New(`it must be namespace/name or a name, such as "shop/web"`)
			}
			return nil
		})
)

func rollingUpdate() Kind {
	return Kind{
		Name:  "rolling_update",
		Doc:   "A new revision of a Deployment rolls out, by its own strategy. It differs from the last in one annotation.",
		Proof: "The watch shows a new pod, or an old one stopping.",
		Undo:  "None is needed.",
		Model: "Replicas that leave.",
		Args:  []schema.Field{deployment},
		Aim: func(args *schema.Values, in Scene) (Fault, hcl.Diagnostics) {
			chosen := deployment.Get(args)
			f := Fault{Target: chosen, Model: predict.Rollout, Arm: func(_ context.Context, bench Bench) (*Injection, error) { return armRollout(bench, chosen) }}
			if chosen != "" {
				f.Model = predict.OtherRollout
				return f, nil
			}
			return f, in.needWorkload(args)
		},
	}
}

func armRollout(bench Bench, chosen string) (_ *Injection, err error) {
	name := lab.Name{Namespace: bench.Service().Namespace, Name: chosen}
	if namespace, rest, qualified := strings.Cut(chosen, "/"); qualified {
		name = lab.Name{Namespace: namespace, Name: rest}
	} else if chosen == "" {
		if name, err = bench.Deployment(); err != nil {
			return nil, Mistake{err}
		}
	}
	conn := bench.Conn()
	before := conn.View.Deployments.Get(name.Namespace, name.Name)
	switch {
	case before == nil:
		return nil, mistake("there is no Deployment %s", name)
	case before.Spec.Paused || *before.Spec.Replicas == 0:
		return nil, mistake("the Deployment %s is paused or has no replica, so nothing would roll", name)
	}
	selector, err := metav1.LabelSelectorAsSelector(before.Spec.Selector)
	if err != nil {
		return nil, err
	}
	owned := func(pod *corev1.Pod) bool {
		return pod.Namespace == name.Namespace && pod.Status.Phase != corev1.PodFailed && selector.Matches(labels.Set(pod.Labels))
	}
	pods := func() []*corev1.Pod { return conn.View.Pods.Where(owned) }
	old := pods()
	if len(old) == 0 || slices.ContainsFunc(old, func(pod *corev1.Pod) bool { return !kube.PodReady(pod) }) {
		return nil, fmt.Errorf("the Deployment %s is not rolled out", name)
	}
	return &Injection{
		Replicas: replicasWhere(bench, owned),
		Do:       func(ctx context.Context) error { return conn.Client.Revise(ctx, name.Namespace, name.Name) },
		Proof: soon(func(context.Context) error {
			if len(pods()) == len(old) && !slices.ContainsFunc(old, func(pod *corev1.Pod) bool { return isLeaving(bench, pod) }) {
				return fmt.Errorf("the Deployment %s does not roll", name)
			}
			return nil
		}),
		Work: until(func() error {
			if current := pods(); len(current) < len(old) || slices.ContainsFunc(current, func(pod *corev1.Pod) bool { return !kube.PodReady(pod) }) {
				return errors.New("the new revision is not ready")
			}
			return replaced(bench, old, 0)
		}),
	}, nil
}
