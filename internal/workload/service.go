package workload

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
	"vlab/internal/phrase"
)

// twinName is the Service that puts the VIP before a user's pods, beside the user's own.
const twinName = "vlab-vip"

func (w *Workload) ownService() *core.ServiceApplyConfiguration {
	service := w.service(intstr.FromInt(w.backend.targetPort), w.Local)
	if w.AutoTopology {
		service.WithAnnotations(map[string]string{corev1.AnnotationTopologyMode: "Auto"})
	}
	if w.Distribution != "" {
		service.Spec.WithTrafficDistribution(w.Distribution)
	}
	return service
}

// twin routes as the user's Service does.
func (w *Workload) twin(user *corev1.Service, port corev1.ServicePort) *core.ServiceApplyConfiguration {
	twin := w.service(port.TargetPort, user.Spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal)
	if mode, ok := user.Annotations[corev1.AnnotationTopologyMode]; ok {
		twin.WithAnnotations(map[string]string{corev1.AnnotationTopologyMode: mode})
	}
	twin.Spec.TrafficDistribution, twin.Spec.InternalTrafficPolicy = user.Spec.TrafficDistribution, user.Spec.InternalTrafficPolicy
	twin.Spec.WithSessionAffinity(user.Spec.SessionAffinity).WithPublishNotReadyAddresses(user.Spec.PublishNotReadyAddresses)
	return twin
}

func (w *Workload) service(target intstr.IntOrString, local bool) *core.ServiceApplyConfiguration {
	name := w.Name()
	spec := core.ServiceSpec().WithSelector(w.backend.selector).WithIPFamilies(w.backend.families...).WithIPFamilyPolicy(policyFor(w.backend.families)).
		WithPorts(core.ServicePort().WithName(w.backend.portName).WithPort(int32(w.backend.port)).WithTargetPort(target))
	service := core.Service(name.Name, name.Namespace).WithLabels(map[string]string{serviceLabel: "true"}).WithSpec(spec)
	if w.vip != nil {
		w.vip.Expose(service)
		if local {
			spec.WithExternalTrafficPolicy(corev1.ServiceExternalTrafficPolicyLocal)
		}
	}
	return service
}

// adopt makes the user's Service the workload, and never writes to it. It returns the one that clients use.
func (w *Workload) adopt(ctx context.Context) (*corev1.Service, error) {
	wanted := w.Service
	services := w.conn.Client.Core.Services(wanted.Namespace)
	user, err := services.Get(ctx, wanted.Name.Name, metav1.GetOptions{})
	if kube.Missing(err) {
		return nil, fmt.Errorf("%s has no Service %s: install it with a manifest block", w.conn.Cluster.Addr, wanted.Name)
	} else if err != nil {
		return nil, err
	}
	port, err := usablePort(user, wanted.Port, w.vip != nil)
	if err != nil {
		return nil, fmt.Errorf("cannot use the Service %s: %w", wanted.Name, err)
	}
	w.backend = backend{selector: user.Spec.Selector, families: w.familiesOr(user.Spec.IPFamilies[:1]), port: int(port.Port), portName: port.Name}
	w.backend.routeAs(user)
	if w.vip == nil {
		return user, nil
	}
	if err := w.vip.CheckTwin(user); err != nil {
		return nil, fmt.Errorf("cannot use the Service %s: %w", wanted.Name, err)
	}
	if _, err := services.Get(ctx, twinName, metav1.GetOptions{}); err == nil {
		return nil, fmt.Errorf("vlab needs the name %s for the VIP's Service: rename the one that has it", w.Name())
	} else if !kube.Missing(err) {
		return nil, err
	}
	return services.Apply(ctx, w.twin(user, port), kube.Apply())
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
func (w *Workload) endpointPort() int {
	for _, slice := range w.slicesOf(w.Name(), w.backend.families[0]) {
		for _, port := range slice.Ports {
			if kube.ValueOf(port.Name) == w.backend.portName {
				return int(kube.ValueOf(port.Port))
			}
		}
	}
	return 0
}
