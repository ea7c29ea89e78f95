package fault

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"vlab/internal/agent"
	"vlab/internal/images"
	"vlab/internal/kube"
	"vlab/internal/phrase"
	"vlab/internal/predict"
	"vlab/internal/wait"
	"vlab/schema"
)

// revisedAnnotation is what makes a revision differ from the last.
const revisedAnnotation = "vlab/revised"

var (
	// controllers has an argument for each kind that rolls, named as kubectl names the kind.
	controllers = []schema.Attr[string]{
		controllerArg("deployment", "The Deployment to roll, as `namespace/name`. A name alone is looked up in the Service's namespace. "+
			"The default is the replicas' own Deployment."),
		controllerArg("daemonset", "A DaemonSet to roll instead of a Deployment, such as the load balancer's."),
		controllerArg("statefulset", "A StatefulSet to roll instead of a Deployment."),
	}
	// Image is the argument by which a fault names an image block, on which its results then depend.
	Image = schema.RefOrString("image", "The image of the new revision: an `image` block, or an image reference. The default is the current image.", "image").
		Check(func(c schema.Choice) error {
			if !c.Ref.IsZero() {
				return nil
			}
			return images.CheckRef(c.Text)
		})
	imageContainer = schema.String(container.Name(), "The container that gets `image`, if the pods have several.")
)

func controllerArg(name, doc string) schema.Attr[string] {
	return schema.String(name, doc).Check(func(s string) error {
		if !namespaced.MatchString(s) {
			return errors.New(`it must be namespace/name or a name, such as "shop/web"`)
		}
		return nil
	})
}

func rollingUpdate() Kind {
	return Kind{
		Name: "rolling_update",
		Doc: "A new revision of a Deployment, a DaemonSet or a StatefulSet rolls out, by the object's own update strategy. " +
			"The new revision differs in one annotation, and in its image if you set `image`. " +
			"It stands for a release or for `kubectl rollout restart`.",
		Proof: "The API server shows a new pod, or an old pod terminating. If the new pods do not all become ready, the run is void. " +
			"If replicas or a DaemonSet's pods are then missing, the run fails instead.",
		Undo: "A Deployment that keeps its image needs no undo. " +
			"In every other case, vlab restores the old revision after the run has ended. " +
			"The heal and the check that the VIP can move again therefore see the new revision, and the rollback is not measured.",
		Model: "When the workload's own replicas roll with a `pre_stop` of 2 s or more, no request fails. " +
			"Rollouts of other pods, or to another image, have no prediction.",
		Args:    []schema.Field{controllers[0], controllers[1], controllers[2], Image, imageContainer},
		Resolve: resolveRollout,
	}
}

// rollout is a rolling update as its arguments describe it.
type rollout struct {
	// name is empty for the replicas' own Deployment.
	kind, name, container string
	image                 images.Image
	stays                 bool
}

func resolveRollout(args *schema.Values, in Scene) (f Fault, diags hcl.Diagnostics) {
	r := &rollout{kind: controllers[0].Name(), container: imageContainer.Get(args)}
	for _, arg := range controllers {
		if arg.IsSet(args) && r.name != "" {
			return f, hcl.Diagnostics{args.Errorf(arg, "Both "+r.kind+" and "+arg.Name(), "A fault updates one of them. For both, write two.")}
		} else if arg.IsSet(args) {
			r.kind, r.name = arg.Name(), arg.Get(args)
		}
	}
	f = Fault{Target: r.name, Model: predict.OtherRollout, Arm: r.arm}
	if r.name == "" {
		f.Model, diags = predict.Rollout, in.needWorkload(args)
	}
	if choice, ok := Image.Lookup(args); ok {
		r.image, f.Model, f.Prepare = in.Image(choice), predict.OtherRollout, r.resolveImage
		f.Image, f.Target = r.image, cmp.Or(r.name, "the replicas")+" to "+cmp.Or(choice.Text, choice.Ref.String())
	} else if r.container != "" {
		diags = append(diags, args.Errorf(imageContainer, "No image for the container", "Set image, or remove container."))
	}
	r.stays = f.Prepare != nil || r.kind != controllers[0].Name()
	f.Stays = r.stays
	return f, diags
}

// resolveImage learns the content of a ref, by which the nodes know it.
func (r *rollout) resolveImage(ctx context.Context, env Env) (err error) {
	if r.image.Content == "" {
		r.image, err = env.Host.Images.Resolve(ctx, r.image)
	}
	return err
}

// find returns what is to roll, if it would.
func (r *rollout) find(ctx context.Context, env Env) (c kube.Controller, err error) {
	name := kube.Name{Namespace: env.Workload.Name().Namespace, Name: r.name}
	if namespace, rest, qualified := strings.Cut(r.name, "/"); qualified {
		name = kube.Name{Namespace: namespace, Name: rest}
	} else if r.name == "" {
		if name, err = env.Workload.Deployment(); err != nil {
			return c, Mistake{err}
		}
	}
	switch c, err = env.Conn.Client.Controller(ctx, r.kind, name); {
	case kube.Missing(err):
		kinds := strings.NewReplacer("deployment", "Deployment", "daemonset", "DaemonSet", "statefulset", "StatefulSet")
		return c, mistake("there is no %s %s", kinds.Replace(r.kind), name)
	case err != nil:
		return c, err
	case c.Spec.Paused || c.Spec.Replicas != nil && *c.Spec.Replicas == 0:
		return c, mistake("the %s is paused or has no replica, so nothing would roll", c)
	case c.Spec.UpdateStrategy.Type == "OnDelete" || c.Spec.UpdateStrategy.RollingUpdate.Partition > 0:
		return c, mistake("the %s has the update strategy OnDelete or a partition, so it would not roll by itself", c)
	}
	return c, nil
}

// revisions returns the patches that lead to the new revision and back.
func (r *rollout) revisions(c kube.Controller, id string) (forth, back string, err error) {
	template, old := c.Spec.Template, "null"
	if value, ok := template.Annotations[revisedAnnotation]; ok {
		old = strconv.Quote(value)
	}
	patch := func(revised, spec string) string {
		return fmt.Sprintf(`{"spec":{"template":{"metadata":{"annotations":{%q:%s}},"spec":{%s}}}}`, revisedAnnotation, revised, spec)
	}
	if r.image.Kind == "" {
		return patch(strconv.Quote(id), ""), patch(old, ""), nil
	}
	var names []string
	for _, each := range template.Spec.Containers {
		names = append(names, each.Name)
		if each.Name != r.container && (r.container != "" || len(template.Spec.Containers) > 1) {
			continue
		}
		if each.Image == r.image.Tag() {
			return "", "", mistake("the %s runs %s already", c, r.image.Source)
		}
		running := func(image string, pull corev1.PullPolicy) string {
			return fmt.Sprintf(`"containers":[{"name":%q,"image":%q,"imagePullPolicy":%q}]`, each.Name, image, pull)
		}
		return patch(strconv.Quote(id), running(r.image.Tag(), corev1.PullNever)), patch(old, running(each.Image, each.ImagePullPolicy)), nil
	}
	return "", "", mistake("set container to the one of the %s that gets the image: %s", c, phrase.Or(phrase.Quoted(names)))
}

func (r *rollout) arm(ctx context.Context, env Env) (*Injection, error) {
	c, err := r.find(ctx, env)
	if err != nil {
		return nil, err
	}
	forth, back, err := r.revisions(c, env.ID)
	if err != nil {
		return nil, err
	}
	selector, err := metav1.LabelSelectorAsSelector(c.Spec.Selector)
	if err != nil {
		return nil, err
	}
	owned := func(pod *corev1.Pod) bool {
		return pod.Namespace == c.Namespace && !kube.Finished(pod) && selector.Matches(labels.Set(pod.Labels))
	}
	pods := func() []*corev1.Pod { return env.Conn.View.Pods.Where(owned) }
	revised := func(pod *corev1.Pod) bool { return pod.Annotations[revisedAnnotation] == env.ID }
	old := pods()
	// rolled returns nil if there are so many pods at least, all ready, and all or none of them of the new revision.
	rolled := func(forth bool, least int) error {
		current := pods()
		if len(current) < least || slices.ContainsFunc(current, func(pod *corev1.Pod) bool { return !kube.PodReady(pod) || revised(pod) != forth }) {
			return fmt.Errorf("the %s is not rolled out", c)
		}
		return nil
	}
	injection := &Injection{
		Replicas: replicasWhere(env, owned),
		Do:       func(ctx context.Context) error { return env.Conn.Client.Revise(ctx, c, forth) },
		Proof: Soon(func(context.Context) error {
			if !slices.ContainsFunc(pods(), revised) && !slices.ContainsFunc(old, func(pod *corev1.Pod) bool { return isLeaving(env, pod) }) {
				return fmt.Errorf("the %s does not roll", c)
			}
			return nil
		}),
		Work: until(func() error { return rolled(true, len(old)) }),
	}
	if r.stays {
		injection.Locks = []string{"the " + c.String()}
		injection.Actions = undoEdit(r.kind, c.ObjectMeta, back, deleteUnready(c.Namespace, env.ID))
		injection.Undo = func(ctx context.Context) error {
			return wait.Until(ctx, 5*time.Minute, "the old revision", func() error { return rolled(false, 0) })
		}
	}
	return injection, rolled(false, 1)
}

// deleteUnready deletes the pods of an injection's revision that are not ready, for which a StatefulSet would wait for ever.
func deleteUnready(namespace, id string) agent.Action {
	const pods = `{range .items[*]}{.metadata.name} {.status.conditions[?(@.type=="Ready")].status} {.metadata.annotations.` + revisedAnnotation + `}{"\n"}{end}`
	return shell(`export KUBECONFIG=`+adminConfig+`
pods=$(kubectl get pods --namespace="$1" --output=jsonpath="$3")
for pod in $(echo "$pods" | grep " $2$" | grep -v " True " | cut -d" " -f1); do
  kubectl delete pod --namespace="$1" --wait=false --ignore-not-found "$pod"
done`, namespace, id, pods)
}
