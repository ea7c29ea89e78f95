package observe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	meta "k8s.io/client-go/applyconfigurations/meta/v1"

	"vlab/internal/probe"
	"vlab/providers/internal/images"
	"vlab/providers/internal/kube"
	"vlab/providers/internal/lab"
	"vlab/providers/internal/wait"
)

// The Deployment and the Service of the workload. A cluster runs one cell at a time.
const (
	namespace    = "vlab"
	workloadName = "workload"
	servicePort  = 80
)

// Workload is vlab's own server.
type Workload struct {
	Replicas int
	// Nodes are those where replicas may run.
	Nodes []string
	// Local sends a request only to the replicas on the node that it arrives at.
	Local bool
}

func (s *Session) serviceName() lab.Name { return lab.Name{Namespace: namespace, Name: workloadName} }

// ofAPIServer reports whether the clients ask the API server, so that there is no workload.
func (e Experiment) ofAPIServer() bool { return e.VIP != nil && e.VIP.ControlPlane() }

func selector() map[string]string { return map[string]string{lab.NameLabel: workloadName} }

// deploy starts the workload afresh, and returns the address that clients should use.
func (s *Session) deploy(ctx context.Context) (string, error) {
	if s.ofAPIServer() {
		return s.VIP.Address(), nil
	}
	client := s.conn.Client
	if _, err := client.Core.Namespaces().Apply(ctx, core.Namespace(namespace), kube.Apply()); err != nil {
		return "", err
	}
	if err := s.undeploy(ctx); err != nil {
		return "", err
	}
	if _, err := client.Apps.Deployments(namespace).Apply(ctx, s.deployment(), kube.Apply()); err != nil {
		return "", err
	}
	service, err := client.Core.Services(namespace).Apply(ctx, s.service(), kube.Apply())
	if err != nil {
		return "", err
	}
	err = wait.Until(ctx, 2*time.Minute, "the workload", func() error {
		if slices.ContainsFunc(s.replicas(), kube.Broken) {
			return wait.Hopeless(errors.New("the workload does not keep running"))
		}
		return s.serving()
	})
	if err != nil {
		return "", fmt.Errorf("%w%s", err, client.Describe(ctx, s.conn.View, s.replicas()))
	}
	if s.VIP != nil {
		return s.VIP.Address(), nil
	}
	return service.Spec.ClusterIP, nil
}

func (s *Session) undeploy(ctx context.Context) error {
	if s.ofAPIServer() {
		return nil
	}
	client := s.conn.Client
	err := errors.Join(
		kube.Delete(ctx, client.Core.Services(namespace), workloadName),
		kube.Delete(ctx, client.Apps.Deployments(namespace), workloadName),
	)
	if err != nil {
		return err
	}
	return wait.Until(ctx, time.Minute, "the last workload to go", func() error {
		// Pods on a node that has just thawed may take long to confirm, but they serve nobody.
		if len(s.endpoints()) > 0 || slices.ContainsFunc(s.replicas(), func(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil }) {
			return errors.New("it still has pods")
		}
		return nil
	})
}

func (s *Session) replicas() []*corev1.Pod {
	return s.conn.View.Pods.Where(kube.LabelledAs[*corev1.Pod](namespace, lab.NameLabel, workloadName))
}

// endpoints returns the node of each ready replica, sorted.
func (s *Session) endpoints() []string {
	nodes := []string{}
	if s.ofAPIServer() {
		return nodes
	}
	for _, slice := range s.conn.View.EndpointSlices.Where(kube.LabelledAs[*discoveryv1.EndpointSlice](namespace, discoveryv1.LabelServiceName, workloadName)) {
		for _, endpoint := range slice.Endpoints {
			if ready := endpoint.Conditions.Ready; ready != nil && *ready && endpoint.NodeName != nil {
				nodes = append(nodes, s.Cluster.Node(*endpoint.NodeName))
			}
		}
	}
	slices.Sort(nodes)
	return nodes
}

func (s *Session) serving() error {
	if ready := len(s.endpoints()); ready != s.Workload.Replicas && !s.ofAPIServer() {
		return fmt.Errorf("%d of its %d replicas are ready", ready, s.Workload.Replicas)
	}
	return nil
}

// placement returns the nodes over which the replicas spread evenly: allowed ones that no taint
// reserves, if there are any. With few replicas, one that the fault takes and one that it spares
// come first.
func (s *Session) placement() []string {
	nodes := slices.DeleteFunc(slices.Clone(s.Workload.Nodes), func(name string) bool {
		node := s.conn.View.Nodes.Get("", s.Cluster.Container(name))
		return node == nil || slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool {
			// Kubernetes' own taints come and go with a node's health.
			return t.Effect != corev1.TaintEffectPreferNoSchedule && !strings.HasPrefix(t.Key, "node.kubernetes.io/")
		})
	})
	if len(nodes) == 0 {
		nodes = slices.Clone(s.Workload.Nodes)
	}
	for _, taken := range []bool{false, true} {
		if i := slices.IndexFunc(nodes, func(node string) bool { return s.takes(node) == taken }); i >= 0 {
			nodes = slices.Concat(nodes[i:i+1], nodes[:i], nodes[i+1:])
		}
	}
	if s.Workload.Local {
		// Only a node with a replica and kube-vip can have the VIP.
		holder := []string{s.VIP.Holder()}
		candidates := slices.DeleteFunc(slices.Clone(nodes), func(node string) bool { return !slices.Contains(s.VIP.Nodes(), node) })
		spared := slices.DeleteFunc(slices.Clone(candidates), s.takes)
		nodes = distinct(slices.Concat(holder, spared, candidates, nodes))
	}
	return s.Cluster.Containers(nodes[:min(len(nodes), s.Workload.Replicas)])
}

// distinct keeps the first of each name.
func distinct(names []string) (kept []string) {
	for _, name := range names {
		if !slices.Contains(kept, name) {
			kept = append(kept, name)
		}
	}
	return kept
}

func (s *Session) deployment() *apps.DeploymentApplyConfiguration {
	pods := meta.LabelSelector().WithMatchLabels(selector())
	container := core.Container().WithName("server").WithImage(images.Probe().Tag()).WithImagePullPolicy(corev1.PullNever).WithArgs("serve").
		WithEnv(core.EnvVar().WithName(probe.ProtocolVariable).WithValue(string(probe.HTTP)), core.EnvVar().WithName("NODE").WithValueFrom(core.EnvVarSource().WithFieldRef(core.ObjectFieldSelector().WithFieldPath("spec.nodeName")))).
		WithReadinessProbe(core.Probe().WithPeriodSeconds(1).WithHTTPGet(core.HTTPGetAction().WithPort(intstr.FromInt(probe.ServerPort))))
	nodes := core.NodeSelectorRequirement().WithKey(corev1.LabelHostname).WithOperator(corev1.NodeSelectorOpIn).WithValues(s.placement()...)
	return apps.Deployment(workloadName, namespace).WithSpec(apps.DeploymentSpec().
		WithReplicas(int32(s.Workload.Replicas)).WithSelector(pods).
		WithTemplate(core.PodTemplateSpec().WithLabels(selector()).WithSpec(core.PodSpec().
			WithContainers(container).WithAutomountServiceAccountToken(false).
			WithTolerations(core.Toleration().WithOperator(corev1.TolerationOpExists)).
			WithAffinity(core.Affinity().WithNodeAffinity(core.NodeAffinity().WithRequiredDuringSchedulingIgnoredDuringExecution(
				core.NodeSelector().WithNodeSelectorTerms(core.NodeSelectorTerm().WithMatchExpressions(nodes))))).
			WithTopologySpreadConstraints(core.TopologySpreadConstraint().
				WithTopologyKey(corev1.LabelHostname).WithMaxSkew(1).WithWhenUnsatisfiable(corev1.DoNotSchedule).WithLabelSelector(pods)))))
}

func (s *Session) service() *core.ServiceApplyConfiguration {
	spec := core.ServiceSpec().WithSelector(selector()).
		WithPorts(core.ServicePort().WithPort(servicePort).WithTargetPort(intstr.FromInt(probe.ServerPort)))
	service := core.Service(workloadName, namespace).WithSpec(spec)
	if s.VIP != nil {
		spec.WithType(corev1.ServiceTypeLoadBalancer).WithLoadBalancerClass("kube-vip.io/kube-vip-class")
		if s.Workload.Local {
			spec.WithExternalTrafficPolicy(corev1.ServiceExternalTrafficPolicyLocal)
		}
		service.WithAnnotations(map[string]string{"kube-vip.io/loadbalancerIPs": s.VIP.Address()})
	}
	return service
}
