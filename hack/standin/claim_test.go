//go:build linux

package main

import (
	"net/netip"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const vip = "192.0.2.1"

// fixture is a Service of kube-vip's with one serving endpoint on the node "west".
type fixture struct {
	service *corev1.Service
	slice   *discoveryv1.EndpointSlice
}

func newFixture() fixture {
	return fixture{
		&corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Namespace: "lab", Name: "web", Annotations: map[string]string{addressesAnnotation: vip}},
			Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer, LoadBalancerClass: new(loadBalancerClass)},
		},
		&discoveryv1.EndpointSlice{
			ObjectMeta: metav1.ObjectMeta{Namespace: "lab", Labels: map[string]string{discoveryv1.LabelServiceName: "web"}},
			Endpoints:  []discoveryv1.Endpoint{{NodeName: new("west"), Conditions: discoveryv1.EndpointConditions{Serving: new(true)}}},
		},
	}
}

func TestClaimsOf(t *testing.T) {
	local := func(f fixture) { f.service.Spec.ExternalTrafficPolicy = corev1.ServiceExternalTrafficPolicyLocal }
	unready := func(f fixture) { f.slice.Endpoints[0].Conditions.Serving = new(false) }
	remote := func(f fixture) { f.slice.Endpoints[0].NodeName = new("east") }
	tests := map[string]struct {
		change func(fixture)
		want   []netip.Addr
	}{
		"as it is":          {func(fixture) {}, addrs(vip)},
		"no class":          {func(f fixture) { f.service.Spec.LoadBalancerClass = nil }, addrs(vip)},
		"ignored":           {func(f fixture) { f.service.Annotations[ignoreAnnotation] = "true" }, nil},
		"the older field":   {func(f fixture) { f.service.Annotations, f.service.Spec.LoadBalancerIP = nil, vip }, addrs(vip)},
		"another class":     {func(f fixture) { f.service.Spec.LoadBalancerClass = new("other") }, nil},
		"another type":      {func(f fixture) { f.service.Spec.Type = corev1.ServiceTypeClusterIP }, nil},
		"no annotation":     {func(f fixture) { f.service.Annotations = nil }, nil},
		"no endpoint":       {func(f fixture) { f.slice.Endpoints = nil }, nil},
		"another Service's": {func(f fixture) { f.service.Name = "db" }, nil},
		"another namespace": {func(f fixture) { f.slice.Namespace = "other" }, nil},
		"unready, remote":   {func(f fixture) { unready(f); remote(f) }, addrs(vip)},
		"Local":             {local, addrs(vip)},
		"Local, unready":    {func(f fixture) { local(f); unready(f) }, nil},
		"Local, remote":     {func(f fixture) { local(f); remote(f) }, nil},
		"a list": {
			func(f fixture) { f.service.Annotations[addressesAnnotation] = vip + ", 2001:db8::1,nonsense,192.0.2.2" },
			addrs(vip, "192.0.2.2"),
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			f := newFixture()
			test.change(f)
			var got []netip.Addr
			for _, c := range claimsOf("west", []*corev1.Service{f.service}, []*discoveryv1.EndpointSlice{f.slice}) {
				got = append(got, c.addresses...)
			}
			if !slices.Equal(got, test.want) {
				t.Errorf("got %v, want %v", got, test.want)
			}
		})
	}
}

func TestStatusIsWrittenOnce(t *testing.T) {
	cached := newFixture().service
	written, stale := claim{cached, addrs(vip)}.withStatus()
	ingress := written.Status.LoadBalancer.Ingress
	if !stale || len(ingress) != 1 || ingress[0].IP != vip {
		t.Fatalf("got %v, stale %t; want a change to %s", ingress, stale, vip)
	}
	if cached.Status.LoadBalancer.Ingress != nil {
		t.Error("the cached Service was changed")
	}

	ingress[0].IPMode = new(corev1.LoadBalancerIPModeVIP)
	if _, stale := (claim{written, addrs(vip)}).withStatus(); stale {
		t.Error("a default from the API server counts as a change")
	}
}
