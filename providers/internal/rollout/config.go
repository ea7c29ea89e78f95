package rollout

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"vlab/internal/kube"
)

const configMap, secret = "ConfigMap", "Secret"

// config is a pod's reference to a ConfigMap or a Secret in its namespace.
type config struct {
	kind, name string
	optional   bool
}

func (c config) String() string { return c.kind + " " + c.name }

func configsOf(spec *corev1.PodSpec) (all []config) {
	add := func(kind, name string, optional *bool) {
		all = append(all, config{kind, name, optional != nil && *optional})
	}
	for _, volume := range spec.Volumes {
		switch {
		case volume.ConfigMap != nil:
			add(configMap, volume.ConfigMap.Name, volume.ConfigMap.Optional)
		case volume.Secret != nil:
			add(secret, volume.Secret.SecretName, volume.Secret.Optional)
		case volume.CSI != nil && volume.CSI.NodePublishSecretRef != nil:
			add(secret, volume.CSI.NodePublishSecretRef.Name, nil)
		case volume.Projected != nil:
			for _, source := range volume.Projected.Sources {
				if from := source.ConfigMap; from != nil {
					add(configMap, from.Name, from.Optional)
				}
				if from := source.Secret; from != nil {
					add(secret, from.Name, from.Optional)
				}
			}
		}
	}
	for _, container := range slices.Concat(spec.InitContainers, spec.Containers) {
		for _, source := range container.EnvFrom {
			if from := source.ConfigMapRef; from != nil {
				add(configMap, from.Name, from.Optional)
			}
			if from := source.SecretRef; from != nil {
				add(secret, from.Name, from.Optional)
			}
		}
		for _, variable := range container.Env {
			if variable.ValueFrom == nil {
				continue
			}
			if from := variable.ValueFrom.ConfigMapKeyRef; from != nil {
				add(configMap, from.Name, from.Optional)
			}
			if from := variable.ValueFrom.SecretKeyRef; from != nil {
				add(secret, from.Name, from.Optional)
			}
		}
	}
	return all
}

// uses reports whether an object is a ConfigMap or a Secret that a pod names.
func uses(pod *corev1.Pod, object kube.Live) bool {
	return pod.Namespace == object.GetNamespace() && object.Is(configMap, secret) &&
		slices.ContainsFunc(configsOf(&pod.Spec), func(c config) bool { return object.Is(c.kind) && object.GetName() == c.name })
}

// missingConfig names a ConfigMap or a Secret without which a workload's pods cannot start, if there is one.
func (r *Rollout) missingConfig(ctx context.Context, w workload) (name string, err error) {
	for _, c := range configsOf(w.podSpec()) {
		switch {
		case c.optional:
			continue
		case c.kind == configMap:
			_, err = r.conn.Client.Core.ConfigMaps(w.Namespace).Get(ctx, c.name, metav1.GetOptions{})
		default:
			_, err = r.conn.Client.Core.Secrets(w.Namespace).Get(ctx, c.name, metav1.GetOptions{})
		}
		if kube.Missing(err) {
			return c.String(), nil
		} else if err != nil {
			return "", err
		}
	}
	return "", nil
}
