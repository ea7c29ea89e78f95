package workload

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"

	"vlab/internal/kube"
)

// twinName is the Service that puts the VIP before a user's pods, beside the user's own.
const twinName = "vlab-vip"

func (w *Workload) ownService() *core.ServiceApplyConfiguration {
	service := w.service(w.Local)
	if w.AutoTopology {
		service.WithAnnotations(map[string]string{corev1.AnnotationTopologyMode: "Auto"})
	}
	if w.Distribution != "" {
		service.Spec.WithTrafficDistribution(w.Distribution)
	}
	return service
}

// twin routes as the user's Service does.
func (w *Workload) twin(user *corev1.Service) *core.ServiceApplyConfiguration {
	twin := w.service(user.Spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal)
	if mode, ok := user.Annotations[corev1.AnnotationTopologyMode]; ok {
		twin.WithAnnotations(map[string]string{corev1.AnnotationTopologyMode: mode})
	}
	twin.Spec.TrafficDistribution, twin.Spec.InternalTrafficPolicy = user.Spec.TrafficDistribution, user.Spec.InternalTrafficPolicy
	twin.Spec.WithSessionAffinity(user.Spec.SessionAffinity).WithPublishNotReadyAddresses(user.Spec.PublishNotReadyAddresses)
	return twin
}

func (w *Workload) service(local bool) *core.ServiceApplyConfiguration {
	name := w.Name()
	spec := core.ServiceSpec().WithSelector(w.backend.selector).WithIPFamilies(w.backend.families...).WithIPFamilyPolicy(policyFor(w.backend.families))
	for i, port := range w.backend.ports {
		// One group of clients may have the port by its number, and another by its name.
		if slices.Index(w.backend.ports, port) == i {
			spec.WithPorts(core.ServicePort().WithName(port.Name).WithProtocol(port.Protocol).WithPort(port.Port).WithTargetPort(port.TargetPort))
		}
	}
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
	user, err := services.Get(ctx, wanted.Name, metav1.GetOptions{})
	if kube.Missing(err) {
		return nil, fmt.Errorf("%s has no Service %s: install it with a manifest block", w.conn.Cluster.Addr, wanted)
	} else if err != nil {
		return nil, err
	}
	ports, err := usablePorts(user, w.Ports, w.vip != nil)
	if err != nil {
		return nil, fmt.Errorf("cannot use the Service %s: %w", wanted, err)
	}
	w.backend = backend{selector: user.Spec.Selector, families: w.familiesOr(user.Spec.IPFamilies[:1]), ports: ports}
	w.backend.routeAs(user)
	if w.vip == nil {
		return user, nil
	}
	if err := w.vip.CheckTwin(user); err != nil {
		return nil, fmt.Errorf("cannot use the Service %s: %w", wanted, err)
	}
	if _, err := services.Get(ctx, twinName, metav1.GetOptions{}); err == nil {
		return nil, fmt.Errorf("vlab needs the name %s for the VIP's Service: rename the one that has it", w.Name())
	} else if !kube.Missing(err) {
		return nil, err
	}
	return services.Apply(ctx, w.twin(user), kube.Apply())
}

func usablePorts(service *corev1.Service, wanted []Port, throughVIP bool) (ports []corev1.ServicePort, err error) {
	switch {
	case len(service.Spec.Selector) == 0 || service.Spec.Type == corev1.ServiceTypeExternalName:
		return nil, errors.New("it selects no pods")
	case service.Spec.ClusterIP == corev1.ClusterIPNone && !throughVIP:
		return nil, errors.New("it is headless, so it has no address of its own")
	}
	ports = make([]corev1.ServicePort, len(wanted))
	for i := range wanted {
		if ports[i], err = findPort(service, wanted[i]); err != nil {
			return nil, err
		}
	}
	return ports, nil
}
