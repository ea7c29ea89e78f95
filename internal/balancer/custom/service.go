package custom

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
)

// What stands for the VIP in a [Service], which cannot refer to its own block.
const (
	AddressMark     = "{address}"
	IPv6AddressMark = "{ipv6_address}"
	AddressesMark   = "{addresses}"
)

// Service is how a cell's Service asks for the VIP.
type Service struct {
	Type                corev1.ServiceType
	Class               string
	Annotations, Labels map[string]string
	// ExternalIPs and LoadBalancerIP are set if those fields name the VIP.
	ExternalIPs, LoadBalancerIP bool
}

// Expose implements [balancer.Balancer].
func (a Announcer) Expose(service *core.ServiceApplyConfiguration) {
	var addresses []string
	for _, ip := range a.Addresses {
		addresses = append(addresses, ip.String())
	}
	marks := strings.NewReplacer(AddressMark, addresses[0], IPv6AddressMark, addresses[len(addresses)-1], AddressesMark, strings.Join(addresses, ","))
	for key, value := range a.Request.Annotations {
		service.WithAnnotations(map[string]string{key: marks.Replace(value)})
	}
	service.WithLabels(a.Request.Labels).Spec.WithType(a.Request.Type)
	if a.Request.Class != "" {
		service.Spec.WithLoadBalancerClass(a.Request.Class)
	}
	if a.Request.ExternalIPs {
		service.Spec.WithExternalIPs(addresses...)
	}
	if a.Request.LoadBalancerIP {
		service.Spec.WithLoadBalancerIP(addresses[0])
	}
}

// CheckTwin implements [balancer.Balancer]. Only the user knows what the announcer reads of a Service.
func (Announcer) CheckTwin(*corev1.Service) error { return nil }
