package fault

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/hashicorp/hcl/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/yaml"

	"vlab/internal/kube"
	"vlab/internal/predict"
	"vlab/internal/wait"
	"vlab/schema"
)

var (
	servicePatch = schema.String("patch", "A patch of `spec`, `metadata.labels` or `metadata.annotations`, in YAML or JSON as for `kubectl patch`. "+
		"The default patch adds an annotation.").Late().Check(checkPatch)
	recreate = schema.Bool("recreate", "Whether to delete the Service and create it again at once, instead of patching it.")
)

// checkPatch refuses what the undo does not reverse, such as a finalizer.
func checkPatch(text string) error {
	var patch *struct {
		Metadata struct{ Labels, Annotations json.RawMessage }
		Spec     json.RawMessage
	}
	if err := yaml.UnmarshalStrict([]byte(text), &patch); err != nil || patch == nil {
		return errors.New(`it must be YAML or JSON with only spec, metadata.labels and metadata.annotations, such as "spec: { externalTrafficPolicy: Local }"`)
	}
	return nil
}

func serviceUpdate() Kind {
	return Kind{
		Name: "service_update",
		Doc: "The Service that the clients use is patched, or deleted and created again. " +
			"In a cell with a VIP, the target is vlab's own Service, even if your pods are behind it. " +
			"It stands for a deployment tool that edits or replaces a Service.",
		Proof: "The API server returns the Service with other content, or returns a new Service of the same name.",
		Undo:  "vlab reverses the patch. A Service that was created again needs no undo.",
		Args:  []schema.Field{servicePatch, recreate},
		Resolve: func(args *schema.Values, in Scene) (Fault, hcl.Diagnostics) {
			f := Fault{Model: predict.ServiceUpdate, Arm: func(ctx context.Context, env Env) (*Injection, error) {
				return armPatch(ctx, env, cmp.Or(servicePatch.Get(args), `{"metadata":{"annotations":{"`+revisedAnnotation+`":"`+env.ID+`"}}}`))
			}}
			switch {
			case !recreate.Get(args):
			case servicePatch.IsSet(args):
				return f, hcl.Diagnostics{args.Errorf(recreate, "Both patch and recreate", "A fault does one or the other. For both, write two.")}
			case in.VIP == nil && in.Workload.Service != nil:
				return f, hcl.Diagnostics{args.Errorf(recreate, "vlab does not delete your Service", "Patch it, or put the cell on a VIP, which has a Service of its own.")}
			default:
				f.Target, f.Arm = "the whole Service", armRecreate
			}
			return f, in.needWorkload(args)
		},
	}
}

const serviceLock = "the Service"

func (env Env) service(ctx context.Context) (*corev1.Service, error) {
	name := env.Workload.Name()
	return env.Conn.Client.Core.Services(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
}

// written returns what of a Service is its owner's to write.
func written(s *corev1.Service) *corev1.Service {
	return &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: s.Name, Labels: s.Labels, Annotations: s.Annotations}, Spec: s.Spec}
}

// patchBetween returns the patch that turns one Service into another, or "" if they are the same.
func patchBetween(from, to *corev1.Service) (string, error) {
	a, errA := json.Marshal(written(from))
	b, errB := json.Marshal(written(to))
	if err := errors.Join(errA, errB); err != nil || bytes.Equal(a, b) {
		return "", err
	}
	patch, err := strategicpatch.CreateTwoWayMergePatch(a, b, corev1.Service{})
	return string(patch), err
}

func armPatch(ctx context.Context, env Env, text string) (*Injection, error) {
	before, err := env.service(ctx)
	if err != nil {
		return nil, err
	}
	patch, _ := yaml.ToJSON([]byte(text)) // its check has seen it
	apply := func(ctx context.Context, dryRun ...string) (*corev1.Service, error) {
		options := metav1.PatchOptions{FieldManager: kube.FaultManager, FieldValidation: metav1.FieldValidationStrict, DryRun: dryRun}
		return env.Conn.Client.Core.Services(before.Namespace).Patch(ctx, before.Name, types.StrategicMergePatchType, patch, options)
	}
	after, err := apply(ctx, metav1.DryRunAll)
	if apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
		return nil, Mistake{err}
	} else if err != nil {
		return nil, err
	}
	reverse, err := patchBetween(after, before)
	if reverse == "" {
		return nil, cmp.Or(err, mistake("the patch changes nothing in the Service %s", env.Workload.Name()))
	}
	return &Injection{
		Locks: []string{serviceLock}, Actions: undoEdit("service", before.ObjectMeta, reverse),
		Do: func(ctx context.Context) error {
			_, err := apply(ctx)
			return err
		},
		Proof: func(ctx context.Context) error {
			now, err := env.service(ctx)
			if err != nil {
				return err
			}
			if diff, err := patchBetween(before, now); diff == "" {
				return cmp.Or(err, errors.New("the Service is as it was"))
			}
			return nil
		},
	}, nil
}

func armRecreate(ctx context.Context, env Env) (*Injection, error) {
	before, err := env.service(ctx)
	if err != nil {
		return nil, err
	}
	services := env.Conn.Client.Core.Services(before.Namespace)
	return &Injection{
		Do: func(ctx context.Context) error {
			if err := kube.Delete(ctx, services, before.Name); err != nil {
				return err
			}
			// A finalizer may keep the old one for a moment.
			return wait.Poll(ctx, 30*time.Second, "the old Service to go", func() error {
				_, err := services.Create(ctx, written(before), metav1.CreateOptions{FieldManager: kube.FaultManager})
				return err
			})
		},
		Proof: func(ctx context.Context) error {
			now, err := env.service(ctx)
			if err == nil && now.UID == before.UID {
				return errors.New("the old Service is still there")
			}
			return err
		},
	}, nil
}
