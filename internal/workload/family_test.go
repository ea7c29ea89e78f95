package workload

import (
	"fmt"
	"net/netip"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"vlab/internal/balancer"
	"vlab/internal/cluster"
)

func TestTheServiceHasTheFamiliesOfTheVIPOrElseOfTheCluster(t *testing.T) {
	v4, v6 := netip.MustParseAddr("192.0.2.1"), netip.MustParseAddr("2001:db8::1")
	service := &corev1.Service{Spec: corev1.ServiceSpec{ClusterIPs: []string{"10.96.0.9", "fd00::9"}}}
	for _, c := range []struct {
		family cluster.Family
		vips   []netip.Addr
		want   string
	}{
		{"", nil, "[IPv4] SingleStack [10.96.0.9]"},
		{cluster.IPv6, nil, "[IPv6] SingleStack [fd00::9]"},
		{cluster.Dual, nil, "[IPv4 IPv6] RequireDualStack [10.96.0.9 fd00::9]"},
		{cluster.Dual, []netip.Addr{v6}, "[IPv6] SingleStack [fd00::9]"},
		{cluster.Dual, []netip.Addr{v4, v6}, "[IPv4 IPv6] RequireDualStack [10.96.0.9 fd00::9]"},
	} {
		w := &Workload{}
		if c.vips != nil {
			w.vip = &balancer.VIP{Addresses: c.vips}
		}
		w.backend.families, w.vip = w.familiesOr(familiesOf(c.family)), nil
		spec := w.ownService().Spec
		if got := fmt.Sprintf("%s %s %s", spec.IPFamilies, *spec.IPFamilyPolicy, w.ClusterIPs(service)); got != c.want {
			t.Errorf("%s with the VIPs %s: %s, want %s", c.family, c.vips, got, c.want)
		}
	}
}
