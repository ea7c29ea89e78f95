package custom

import (
	"encoding/json"
	"net/netip"
	"testing"

	corev1 "k8s.io/api/core/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"

	"vlab/internal/kube"
)

func TestExpose(t *testing.T) {
	v4, v6 := netip.MustParseAddr("192.0.2.1"), netip.MustParseAddr("2001:db8::1")
	for want, a := range map[string]Announcer{
		`{"metadata":{},"spec":{"type":"ClusterIP","externalIPs":["192.0.2.1","2001:db8::1"]}}`: {
			Addresses: []netip.Addr{v4, v6}, Request: Service{Type: corev1.ServiceTypeClusterIP, ExternalIPs: true},
		},
		`{"metadata":{"labels":{"l2":"yes"}},"spec":{"type":"LoadBalancer","loadBalancerIP":"2001:db8::1","loadBalancerClass":"own"}}`: {
			Addresses: []netip.Addr{v6},
			Request:   Service{Type: corev1.ServiceTypeLoadBalancer, Class: "own", Labels: map[string]string{"l2": "yes"}, LoadBalancerIP: true},
		},
		`{"metadata":{"annotations":{"all":"192.0.2.1,2001:db8::1","each":"2001:db8::1 192.0.2.1"}},"spec":{"type":"LoadBalancer"}}`: {
			Addresses: []netip.Addr{v4, v6},
			Request:   Service{Type: corev1.ServiceTypeLoadBalancer, Annotations: map[string]string{"all": "{addresses}", "each": "{ipv6_address} {address}"}},
		},
	} {
		service := &core.ServiceApplyConfiguration{Spec: core.ServiceSpec()}
		a.Expose(service)
		if got, _ := json.Marshal(service); string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestLeaseOfAService(t *testing.T) {
	l := Lease{Name: kube.Name{Namespace: "kube-system", Name: "cilium-l2announce-{namespace}-{service}"}}
	if got := l.For(kube.Name{Namespace: "shop", Name: "web"}).String(); got != "kube-system/cilium-l2announce-shop-web" {
		t.Errorf("got %s", got)
	}
}
