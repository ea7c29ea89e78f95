package workload

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	meta "k8s.io/client-go/applyconfigurations/meta/v1"

	"vlab/internal/agent"
	"vlab/internal/images"
	"vlab/internal/kube"
	"vlab/internal/predict"
)

func selector() map[string]string { return map[string]string{kube.NameLabel: workloadName} }

func (w *Workload) deployment(image images.Image) *apps.DeploymentApplyConfiguration {
	pods, nodes := meta.LabelSelector().WithMatchLabels(selector()), w.placement()
	// Each revision spreads by itself, so that an update can surge and ends as even as it began.
	// A node with a cordon does not count, so that its replicas can move.
	spread := core.TopologySpreadConstraint().
		WithTopologyKey(corev1.LabelHostname).WithMaxSkew(1).WithWhenUnsatisfiable(corev1.DoNotSchedule).WithLabelSelector(pods).
		WithMatchLabelKeys(appsv1.DefaultDeploymentUniqueLabelKey).WithNodeTaintsPolicy(corev1.NodeInclusionPolicyHonor)
	return apps.Deployment(workloadName, Namespace).WithSpec(apps.DeploymentSpec().
		WithReplicas(int32(w.Replicas)).WithSelector(pods).
		WithTemplate(core.PodTemplateSpec().WithLabels(w.Labels).WithLabels(selector()).WithAnnotations(w.Annotations).WithSpec(core.PodSpec().
			WithContainers(w.container(image)).WithAutomountServiceAccountToken(false).WithEnableServiceLinks(false).
			WithTerminationGracePeriodSeconds(int64(w.Grace / time.Second)).
			WithTolerations(w.tolerations(nodes)...).WithAffinity(w.affinity(nodes)).WithTopologySpreadConstraints(spread))))
}

func (w *Workload) container(image images.Image) *core.ContainerApplyConfiguration {
	readiness, liveness := probe(w.Readiness), probe(w.Liveness)
	container := core.Container().WithName("server").WithImage(image.Tag()).WithImagePullPolicy(corev1.PullNever).
		WithReadinessProbe(readiness).WithLivenessProbe(liveness)
	if pause := w.PreStop; pause > 0 {
		container.WithLifecycle(core.Lifecycle().WithPreStop(core.LifecycleHandler().WithSleep(core.SleepAction().WithSeconds(int64(pause / time.Second)))))
	}
	if !w.OwnServer() {
		listens := core.TCPSocketAction().WithPort(intstr.FromInt(redisPort))
		readiness.WithTCPSocket(listens)
		liveness.WithTCPSocket(listens)
		return container.WithArgs("--save", "", "--protected-mode", "no")
	}
	control := intstr.FromInt(agent.ControlPort)
	readiness.WithHTTPGet(core.HTTPGetAction().WithPort(control).WithPath(agent.ReadinessPath))
	liveness.WithHTTPGet(core.HTTPGetAction().WithPort(control).WithPath(agent.LivenessPath))
	return container.WithArgs("serve").WithEnv(
		core.EnvVar().WithName(agent.ProtocolVariable).WithValue(w.listeners().String()),
		core.EnvVar().WithName(agent.NodeVariable).WithValueFrom(core.EnvVarSource().WithFieldRef(core.ObjectFieldSelector().WithFieldPath("spec.nodeName"))))
}

func probe(p predict.Probe) *core.ProbeApplyConfiguration {
	return core.Probe().WithPeriodSeconds(int32(p.Period / time.Second)).WithTimeoutSeconds(int32(p.Timeout / time.Second)).
		WithFailureThreshold(int32(p.FailureThreshold))
}

// affinity allows all nodes of a placement, and prefers those that get one replica more than others.
func (w *Workload) affinity(nodes []string) *core.AffinityApplyConfiguration {
	among := func(nodes []string) *core.NodeSelectorTermApplyConfiguration {
		return core.NodeSelectorTerm().WithMatchExpressions(core.NodeSelectorRequirement().
			WithKey(corev1.LabelHostname).WithOperator(corev1.NodeSelectorOpIn).WithValues(w.conn.Cluster.Containers(nodes)...))
	}
	affinity := core.NodeAffinity().WithRequiredDuringSchedulingIgnoredDuringExecution(core.NodeSelector().WithNodeSelectorTerms(among(nodes)))
	if first := nodes[:w.Replicas%len(nodes)]; len(first) > 0 {
		affinity.WithPreferredDuringSchedulingIgnoredDuringExecution(core.PreferredSchedulingTerm().WithWeight(100).WithPreference(among(first)))
	}
	return core.Affinity().WithNodeAffinity(affinity)
}

// tolerations cover what reserves the nodes, and keep a replica on a lost node however long that
// lasts. They do not cover a cordon.
func (w *Workload) tolerations(nodes []string) (all []*core.TolerationApplyConfiguration) {
	tolerate := func(key string, effect corev1.TaintEffect) {
		all = append(all, core.Toleration().WithKey(key).WithOperator(corev1.TolerationOpExists).WithEffect(effect))
	}
	tolerate(corev1.TaintNodeNotReady, corev1.TaintEffectNoExecute)
	tolerate(corev1.TaintNodeUnreachable, corev1.TaintEffectNoExecute)
	for _, node := range nodes {
		reserving, _ := w.taints(node)
		for _, taint := range reserving {
			tolerate(taint.Key, taint.Effect)
		}
	}
	return all
}
