package install

import (
	"context"
	"errors"
	"slices"
	"strings"

	"vlab/internal/helm"
	"vlab/internal/images"
	"vlab/internal/kube"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/providers/internal/rollout"
)

// forInstall returns the objects with real values in the place of stand-ins, in the same order.
func (b Block) forInstall(ctx context.Context, client *kube.Client, s Source, task *plan.Task) (kube.Documents, error) {
	if !s.Random {
		return s.Objects, nil
	}
	// Its UID lasts as long as the cluster, and is in no file.
	system, err := client.Get(ctx, "/api/v1/namespaces/kube-system")
	if err != nil {
		return nil, err
	}
	rendering, err := s.Chart.RenderForInstall(attr.KubeVersion(task.Resource, task.Lab), string(system.GetUID()))
	if err != nil {
		return nil, err
	}
	rendering.Objects.AddSecrets(b.Host.Redactor)
	beside, err := b.read(task.Resource)
	if err != nil {
		return nil, err
	}
	rendering.Objects, _ = b.split(append(rendering.Objects, beside.Objects...))
	if !slices.EqualFunc(rendering.Objects, s.Objects, func(x, y kube.Document) bool { return x.GetKind() == y.GetKind() }) {
		return nil, errors.New("chance or the time decides which objects its chart has, so no plan can tell them. Set values that decide it")
	}
	if _, err := useImages(rendering.Objects, task.Resource, task.Lab); err != nil {
		return nil, err
	}
	stamp(rendering.Objects)
	return rendering.Objects, nil
}

// install does what helm install --wait would, also if the release is there already.
func (b Block) install(ctx context.Context, client *kube.Client, roll *rollout.Rollout, s Source, bundle kube.Bundle, keep []kube.Live, task *plan.Task) error {
	docs, err := b.forInstall(ctx, client, s, task)
	if err != nil {
		return err
	}
	before, main, after := helm.Phases(docs)
	bundle.Documents = slices.DeleteFunc(slices.Clone(main), func(d kube.Document) bool { return !d.Is("Namespace") })
	if _, err := roll.Apply(ctx, bundle); err != nil { // the hooks may be in one
		return err
	}
	crds, err := roll.Prepare(ctx, s.Namespace, s.CRDs)
	if err != nil {
		return err
	}
	bundle.Documents = main
	hooks, err := roll.RunHooks(ctx, before, bundle)
	if err != nil {
		return err
	}
	applied, err := rollOut(ctx, roll, bundle, slices.Concat(crds, hooks, keep), task)
	if err != nil {
		return err
	}
	if len(after) > 0 {
		if _, err := roll.RunHooks(ctx, after, bundle); err != nil {
			return err
		}
		if err := roll.AwaitUsers(ctx, applied); err != nil {
			return err
		}
	}
	_, planned, _ := helm.Phases(s.Objects)
	imprints := map[string]string{}
	for i, d := range planned {
		live := main[i].Among(applied)
		now, _, err := imprint(ctx, client, live.Path, d)
		if err != nil {
			return err
		}
		if d.Digest() != main[i].Digest() || len(after) > 0 && now != imprintOf(live, d) {
			imprints[d.Key(Namespace)] = now
		}
	}
	installed := lastingHooks(docs)
	for i, d := range lastingHooks(s.Objects) {
		if live, found, err := client.Find(ctx, bundle, installed[i]); err != nil {
			return err
		} else if found { // or else another hook has removed it
			imprints[d.Key(Namespace)] = imprintOf(live, d)
		}
	}
	altered.Set(task.Resource.Computed, imprints)
	return nil
}

// lastingHooks returns the hooks that stay in use after the install, as a ConfigMap may.
func lastingHooks(objects kube.Documents) kube.Documents {
	_, main, _ := helm.Phases(objects)
	ordinary := attr.ByKey(main, Namespace)
	return slices.DeleteFunc(slices.Clone(objects), func(d kube.Document) bool {
		hook, is := helm.HookOf(d)
		_, taken := ordinary[d.Key(Namespace)]
		return !is || hook.DeleteOnSuccess || d.Is("Job", "Pod") || taken
	})
}

// imprintOf has an object's path too, for its name may be random.
func imprintOf(live kube.Live, d kube.Document) string {
	return live.Path + " " + images.Short(live.Imprint(d))
}

// imprint returns only the path, and no object, if there is none.
func imprint(ctx context.Context, client *kube.Client, path string, d kube.Document) (string, []kube.Live, error) {
	live, err := client.Get(ctx, path)
	if kube.Missing(err) {
		return path, nil, nil
	} else if err != nil {
		return "", nil, err
	}
	return imprintOf(live, d), []kube.Live{live}, nil
}

// findEdit is [kube.Client.FindEdit] for any source. Hooks that ran or were deleted have done their work. CRDs
// need only be there, for another release may have brought them.
func findEdit(ctx context.Context, client *kube.Client, s Source, r *plan.Resource) (edit string, objects []kube.Live, err error) {
	b := BundleOf(r, s.Objects)
	if s.Chart.Release == nil {
		return client.FindEdit(ctx, b)
	}
	for _, crd := range s.CRDs {
		if _, found, err := client.Find(ctx, b, crd); err != nil {
			return "", nil, err
		} else if !found {
			return crd.String() + " was deleted", nil, nil
		}
	}
	_, main, _ := helm.Phases(s.Objects)
	b.Documents = nil
	imprints := altered.Get(r.Computed)
	for i, d := range slices.Concat(main, lastingHooks(s.Objects)) {
		stored, ok := imprints[d.Key(Namespace)]
		if !ok && i < len(main) {
			b.Documents = append(b.Documents, d)
		}
		if !ok {
			continue
		}
		path, _, _ := strings.Cut(stored, " ")
		now, live, err := imprint(ctx, client, path, d)
		switch {
		case err != nil:
			return "", nil, err
		case now != stored && live == nil:
			return d.String() + " was deleted", nil, nil
		case now != stored:
			return d.String() + " was edited", nil, nil
		}
		objects = append(objects, live...)
	}
	edit, rest, err := client.FindEdit(ctx, b)
	return edit, append(objects, rest...), err
}
