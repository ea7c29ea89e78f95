package workload

import (
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"vlab/internal/cluster"
)

// familiesOr returns the families of the VIP, or without one those of the fallback.
func (w *Workload) familiesOr(fallback []corev1.IPFamily) (families []corev1.IPFamily) {
	if w.vip == nil {
		return fallback
	}
	for _, ip := range w.vip.Addresses {
		families = append(families, familyOf(ip))
	}
	return families
}

func familyOf(ip netip.Addr) corev1.IPFamily {
	if ip.Is6() {
		return corev1.IPv6Protocol
	}
	return corev1.IPv4Protocol
}

func familiesOf(family cluster.Family) (families []corev1.IPFamily) {
	names := map[cluster.Family]corev1.IPFamily{cluster.IPv4: corev1.IPv4Protocol, cluster.IPv6: corev1.IPv6Protocol}
	for _, each := range family.Each() {
		families = append(families, names[each])
	}
	return families
}

func policyFor(families []corev1.IPFamily) corev1.IPFamilyPolicy {
	if len(families) > 1 {
		return corev1.IPFamilyPolicyRequireDualStack
	}
	return corev1.IPFamilyPolicySingleStack
}

// Uses reports whether clients ask in the family of an address.
func (w *Workload) Uses(ip netip.Addr) bool { return slices.Contains(w.backend.families, familyOf(ip)) }

// ClusterIPs returns a Service's in the families that clients use.
func (w *Workload) ClusterIPs(service *corev1.Service) (ips []netip.Addr) {
	for _, text := range service.Spec.ClusterIPs {
		if ip, err := netip.ParseAddr(text); err == nil && w.Uses(ip) {
			ips = append(ips, ip)
		}
	}
	return ips
}
