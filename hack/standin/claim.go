//go:build linux

package main

import (
	"cmp"
	"log/slog"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
)

const (
	loadBalancerClass   = "kube-vip.io/kube-vip-class"
	addressesAnnotation = "kube-vip.io/loadbalancerIPs"
	ignoreAnnotation    = "kube-vip.io/ignore"
)

// A claim is a Service whose addresses belong on the holder's interface.
type claim struct {
	service   *corev1.Service
	addresses []netip.Addr
}

// claimsOf picks the Services that node announces while it is the holder. With an election for each Service,
// they are the ones that it competes for.
func claimsOf(node string, services []*corev1.Service, endpointSlices []*discoveryv1.EndpointSlice) []claim {
	var claims []claim
	for _, service := range services {
		if addresses := addressesOf(service); len(addresses) > 0 && hasEndpoint(node, service, endpointSlices) {
			claims = append(claims, claim{service, addresses})
		}
	}
	return claims
}

// addressesOf returns the addresses that a Service asks of kube-vip, which also serves those without a class.
func addressesOf(service *corev1.Service) []netip.Addr {
	ours := service.Spec.LoadBalancerClass == nil || *service.Spec.LoadBalancerClass == loadBalancerClass
	if service.Spec.Type != corev1.ServiceTypeLoadBalancer || !ours || service.Annotations[ignoreAnnotation] == "true" {
		return nil
	}
	list := cmp.Or(service.Annotations[addressesAnnotation], service.Spec.LoadBalancerIP)
	var addresses []netip.Addr
	for text := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
		address, err := netip.ParseAddr(text)
		if err != nil || !address.Is4() {
			slog.Error("skipping an address: the stand-in has only IPv4. "+useRealOne, "service", service.Namespace+"/"+service.Name, "address", text)
			continue
		}
		addresses = append(addresses, address)
	}
	return addresses
}

// hasEndpoint follows kube-vip: under the policy Cluster any endpoint counts, ready or not;
// under Local, only one that is serving on this node.
func hasEndpoint(node string, service *corev1.Service, endpointSlices []*discoveryv1.EndpointSlice) bool {
	local := service.Spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal
	for _, slice := range endpointSlices {
		if !belongs(slice, service) {
			continue
		}
		for _, endpoint := range slice.Endpoints {
			if !local || is(endpoint.NodeName, node) && is(endpoint.Conditions.Serving, true) {
				return true
			}
		}
	}
	return false
}

func belongs(slice *discoveryv1.EndpointSlice, service *corev1.Service) bool {
	return slice.Namespace == service.Namespace && slice.Labels[discoveryv1.LabelServiceName] == service.Name
}

// withStatus returns a copy of the Service with the addresses in its status, and whether that is a change.
func (c claim) withStatus() (*corev1.Service, bool) {
	var ingress []corev1.LoadBalancerIngress
	for _, address := range c.addresses {
		ingress = append(ingress, corev1.LoadBalancerIngress{IP: address.String()})
	}
	// The API server fills in other fields, so only the addresses can be compared.
	same := slices.EqualFunc(ingress, c.service.Status.LoadBalancer.Ingress,
		func(a, b corev1.LoadBalancerIngress) bool { return a.IP == b.IP })

	service := c.service.DeepCopy()
	service.Status.LoadBalancer.Ingress = ingress
	return service, !same
}

// is reports whether an optional field is set to want.
func is[T comparable](field *T, want T) bool {
	return field != nil && *field == want
}
