package observe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	core "k8s.io/client-go/applyconfigurations/core/v1"

	"vlab/internal/kube"
	"vlab/internal/lab"
	"vlab/internal/phrase"
)

// ServicePort is one port of a user's Service.
type ServicePort struct {
	lab.Name
	// Port is a number or a name.
	Port string
}

// twinName is the Service that puts the VIP before a user's pods, beside the user's own.
const twinName = "vlab-vip"

// addressAnnotation is how a Service asks kube-vip for addresses.
const addressAnnotation = "kube-vip.io/loadbalancerIPs"

func (s *Session) ownService() *core.ServiceApplyConfiguration {
	service := s.service(intstr.FromInt(s.backend.targetPort), s.Workload.Local)
	if s.Workload.AutoTopology {
		service.WithAnnotations(map[string]string{corev1.AnnotationTopologyMode: "Auto"})
	}
	if s.Workload.Distribution != "" {
		service.Spec.WithTrafficDistribution(s.Workload.Distribution)
	}
	return service
}

// twin routes as the user's Service does.
func (s *Session) twin(user *corev1.Service, port corev1.ServicePort) *core.ServiceApplyConfiguration {
	twin := s.service(port.TargetPort, user.Spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal)
	if mode, ok := user.Annotations[corev1.AnnotationTopologyMode]; ok {
		twin.WithAnnotations(map[string]string{corev1.AnnotationTopologyMode: mode})
	}
	twin.Spec.TrafficDistribution, twin.Spec.InternalTrafficPolicy = user.Spec.TrafficDistribution, user.Spec.InternalTrafficPolicy
	twin.Spec.WithSessionAffinity(user.Spec.SessionAffinity).WithPublishNotReadyAddresses(user.Spec.PublishNotReadyAddresses)
	return twin
}

func (s *Session) service(target intstr.IntOrString, local bool) *core.ServiceApplyConfiguration {
	name := s.serviceName()
	spec := core.ServiceSpec().WithSelector(s.backend.selector).
		WithPorts(core.ServicePort().WithName(s.backend.portName).WithPort(int32(s.backend.port)).WithTargetPort(target))
	service := core.Service(name.Name, name.Namespace).WithLabels(map[string]string{serviceLabel: "true"}).WithSpec(spec)
	if s.VIP != nil {
		spec.WithType(corev1.ServiceTypeLoadBalancer).WithLoadBalancerClass(lab.LoadBalancerClass)
		if local {
			spec.WithExternalTrafficPolicy(corev1.ServiceExternalTrafficPolicyLocal)
		}
		service.WithAnnotations(map[string]string{addressAnnotation: s.VIP.Address()})
	}
	return service
}

// adopt makes the user's Service the workload, and never writes to it.
func (s *Session) adopt(ctx context.Context) (clusterIP string, err error) {
	wanted := s.Workload.Service
	services := s.conn.Client.Core.Services(wanted.Namespace)
	user, err := services.Get(ctx, wanted.Name.Name, metav1.GetOptions{})
	if kube.Missing(err) {
		return "", fmt.Errorf("%s has no Service %s: install it with a manifest block", s.Cluster.Addr, wanted.Name)
	} else if err != nil {
		return "", err
	}
	port, err := usablePort(user, wanted.Port, s.VIP != nil)
	if err != nil {
		return "", fmt.Errorf("cannot use the Service %s: %w", wanted.Name, err)
	}
	s.backend = backend{selector: user.Spec.Selector, port: int(port.Port), portName: port.Name}
	s.backend.routeAs(user)
	if s.VIP == nil {
		return user.Spec.ClusterIP, nil
	}
	if _, err := services.Get(ctx, twinName, metav1.GetOptions{}); err == nil {
		return "", fmt.Errorf("vlab needs the name %s for the VIP's Service: rename the one that has it", s.serviceName())
	} else if !kube.Missing(err) {
		return "", err
	}
	_, err = services.Apply(ctx, s.twin(user, port), kube.Apply())
	return user.Spec.ClusterIP, err
}

func usablePort(service *corev1.Service, wanted string, throughVIP bool) (port corev1.ServicePort, err error) {
	switch {
	case len(service.Spec.Selector) == 0 || service.Spec.Type == corev1.ServiceTypeExternalName:
		return port, errors.New("it selects no pods")
	case service.Spec.ClusterIP == corev1.ClusterIPNone && !throughVIP:
		return port, errors.New("it is headless, so it has no address of its own")
	}
	var choices []string
	for _, port := range service.Spec.Ports {
		if port.Protocol != corev1.ProtocolTCP {
			continue
		}
		names := slices.DeleteFunc([]string{strconv.Itoa(int(port.Port)), port.Name}, func(name string) bool { return name == "" })
		if slices.Contains(names, wanted) {
			return port, nil
		}
		choices = append(choices, names...)
	}
	if len(choices) == 0 {
		return port, errors.New("it has no TCP port")
	}
	return port, fmt.Errorf("it has no TCP port %s, only %s", wanted, phrase.And(choices))
}

// endpointPort returns the number behind the Service's target port, which may be a name.
func (s *Session) endpointPort() int {
	for _, slice := range s.slicesOf(s.serviceName()) {
		for _, port := range slice.Ports {
			if valueOf(port.Name) == s.backend.portName {
				return int(valueOf(port.Port))
			}
		}
	}
	return 0
}
