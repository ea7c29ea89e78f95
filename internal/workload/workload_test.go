package workload

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"vlab/internal/balancer"
)

func TestWhyNoAutoHints(t *testing.T) {
	// Each letter is the zone of one worker or one endpoint, and "-" is no zone.
	for _, c := range []struct{ workers, endpoints, want string }{
		{"a-", "aa", `the node "-" has no zone`},
		{"aa", "aa", "fewer than two zones"},
		{"abc", "ab", "too few endpoints: 2 for 3 zones"},
		{"aab", "ab", `unequal CPU, and the replicas are not in that proportion: "a" has 1 replica for 4 CPUs and "b" has 1 replica for 2 CPUs`},
		{"ab", "aab", `equal CPU, and too few endpoints to share evenly: "a" has 2 replicas`},
	} {
		nodes := []*corev1.Node{{}}
		nodes[0].Labels = map[string]string{"node-role.kubernetes.io/control-plane": ""}
		for zone := range strings.SplitSeq(c.workers, "") {
			node := &corev1.Node{Status: corev1.NodeStatus{Allocatable: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("2")}}}
			node.Name, node.Labels = zone, map[string]string{corev1.LabelTopologyZone: strings.Trim(zone, "-")}
			nodes = append(nodes, node)
		}
		var endpoints []endpoint
		for zone := range strings.SplitSeq(c.endpoints, "") {
			endpoints = append(endpoints, endpoint{zone: zone})
		}
		if got := whyNoAutoHints(nodes, endpoints, strings.Clone); !strings.Contains(got, c.want) {
			t.Errorf("workers %s, endpoints %s: %s, want %s", c.workers, c.endpoints, got, c.want)
		}
	}
}

func TestZonesInTurn(t *testing.T) {
	got := zonesInTurn([]string{"b1", "b2", "a1", "b3", "a2", "c1"}, func(node string) string { return node[:1] })
	if want := []string{"b1", "a1", "c1", "b2", "a2", "b3"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOwnersFirst(t *testing.T) {
	for _, c := range []struct {
		ecmp          bool
		faulted, want string
	}{{false, "c", "cab"}, {false, "a", "cba"}, {true, "c", "cab"}, {true, "b", "cba"}, {true, "a", "cab"}, {true, "ac", "cba"}} {
		nodes := []string{"a", "b", "c"}
		w := New(Spec{}, nil, &balancer.VIP{Nodes: nodes, Holder: "c", ECMP: c.ecmp}, strings.Split(c.faulted, ""))
		if got := strings.Join(w.ownersFirst(nodes), ""); got != c.want {
			t.Errorf("ECMP %t, a fault of %s: %s, want %s", c.ecmp, c.faulted, got, c.want)
		}
	}
}

func TestUsablePort(t *testing.T) {
	service := &corev1.Service{Spec: corev1.ServiceSpec{Selector: map[string]string{"app": "dns"}, Ports: []corev1.ServicePort{
		{Name: "udp", Port: 53, Protocol: corev1.ProtocolUDP}, {Name: "tcp", Port: 53, Protocol: corev1.ProtocolTCP},
	}}}
	want := func(wanted string, throughVIP bool, problem string) {
		t.Helper()
		ports, err := usablePorts(service, []Port{{Wanted: "53", UDP: true}, {Wanted: wanted}}, throughVIP)
		if problem == "" && (err != nil || ports[0].Name != "udp" || ports[1].Name != "tcp") || problem != "" && (err == nil || !strings.Contains(err.Error(), problem)) {
			t.Errorf("port %s: %+v, %v, want the problem %q", wanted, ports, err, problem)
		}
	}
	want("53", false, "")
	want("tcp", false, "")
	want("udp", false, "no TCP port udp, only 53 and tcp: udp is a port in UDP")
	service.Spec.ClusterIP = corev1.ClusterIPNone
	want("53", false, "headless")
	want("53", true, "")
	service.Spec.Selector = nil
	want("53", true, "selects no pods")
}
