package fault

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	corev1 "k8s.io/api/core/v1"

	"vlab/internal/agent"
	"vlab/internal/balancer"
	"vlab/internal/cluster"
	"vlab/internal/workload"
)

// halfOpen is a network in which only the addresses that begin with open accept connections.
type halfOpen struct {
	Agents
	open []string
}

const in4, in6 = "192.", "[2001:"

func (halfOpen) Addresses(string) []netip.Addr {
	return []netip.Addr{netip.MustParseAddr("192.0.2.2"), netip.MustParseAddr("2001:db8::2")}
}

func (h halfOpen) Call(_ context.Context, _ string, call agent.Call) (agent.Reply, error) {
	if call.Dial != nil && slices.ContainsFunc(h.open, func(start string) bool { return strings.HasPrefix(call.Dial.Address, start) }) {
		return agent.Reply{Outcome: agent.OK}, nil
	}
	return agent.Reply{Outcome: agent.Timeout, Survey: &agent.Survey{}}, nil
}

func envOf(family cluster.Family, open ...string) Env {
	return Env{Conn: &cluster.Conn{Cluster: cluster.Cluster{Family: family}}, Agents: halfOpen{open: open}}
}

func TestAProofCoversEachFamilyOfTheCluster(t *testing.T) {
	for _, c := range []struct {
		env         Env
		sound, shut string // what is amiss for a sound node, and for one that is cut off
	}{
		{envOf(cluster.Dual, in4, in6), "", " in IPv4"},
		{envOf(cluster.Dual, in6), " in IPv4", " in IPv6"},
		{envOf(cluster.Dual, in4), " in IPv6", " in IPv4"},
		{envOf(cluster.Dual), " in IPv4", ""},
		{envOf(cluster.IPv6, in4), `"a"`, ""},
		{envOf(cluster.IPv6, in6), "", `"a"`},
		{envOf(cluster.IPv4, in6), `"a"`, ""},
	} {
		for cutOff, want := range map[bool]string{false: c.sound, true: c.shut} {
			for _, err := range []error{
				nodeState{cutOff: cutOff}.check(t.Context(), c.env, "a"),
				c.env.reaches(t.Context(), "a", "b", c.env.at("b", cluster.APIPort), cutOff),
			} {
				if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
					t.Errorf("%s with %v, cut off %t: %v, want %q", c.env.Conn.Cluster.Family, c.env.Agents, cutOff, err, want)
				}
			}
		}
	}
}

func TestANodeIsUnreachableInAFamilyOfTheVIP(t *testing.T) {
	both := halfOpen{}.Addresses("")
	for _, c := range []struct {
		vips []netip.Addr
		open []string
		want string
	}{
		{both, []string{in4, in6}, "[] map[]"},
		{both, []string{in6}, "[a] map[a:IPv4]"},
		{both, nil, "[a] map[]"},
		{both[1:], []string{in6}, "[] map[]"},
		{both[1:], []string{in4}, "[a] map[]"},
	} {
		env, in := envOf(cluster.Dual, c.open...), Injection{Nodes: []string{"a"}}
		env.VIP, env.Workload = &balancer.VIP{Addresses: c.vips}, &workload.Workload{Spec: workload.Spec{None: true}}
		if err := in.findUnreachable(t.Context(), env); err != nil || fmt.Sprint(in.Unreachable, in.SilentIn) != c.want {
			t.Errorf("VIPs %s, open %s: %s %s, %v, want %s", c.vips, c.open, in.Unreachable, in.SilentIn, err, c.want)
		}
	}
}

func TestALossThatSparesAFamilyIsNotProven(t *testing.T) {
	network := &halfOpen{open: []string{in4, in6}}
	env := envOf(cluster.Dual)
	env.Agents = network
	injection, err := armLoss(t.Context(), env, link{node: "a"}, "")
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		network.open = []string{in6}
		if err := injection.Proof(t.Context()); !strings.Contains(fmt.Sprint(err), "every connection to "+in6) {
			t.Errorf("with a loss in IPv4: %v", err)
		}
		network.open = nil
		if err := injection.Proof(t.Context()); err != nil {
			t.Errorf("with a loss in both: %v", err)
		}
	})
}

func TestAReplicaIsKnownByEachAddress(t *testing.T) {
	r := replica{Pod: &corev1.Pod{Status: corev1.PodStatus{PodIPs: []corev1.PodIP{{IP: "10.244.1.2"}, {IP: "fd00::2"}}}}}
	if got := r.to("drop"); got != "ip daddr 10.244.1.2 drop; ip6 daddr fd00::2 drop" {
		t.Errorf("the rules are %q", got)
	}
	for address, want := range map[string]bool{"10.244.1.2": true, "fd00::2": true, "fd00::3": false} {
		if got := (Use{Addresses: map[string]bool{address: true}}).has(r.Pod); got != want {
			t.Errorf("with %s in use, the replica is: %t", address, got)
		}
	}
}

func TestAScriptsVariables(t *testing.T) {
	for family, want := range map[cluster.Family]string{
		cluster.IPv4: "[IP=192.0.2.2 IP6=]", cluster.IPv6: "[IP=2001:db8::2 IP6=2001:db8::2]", cluster.Dual: "[IP=192.0.2.2 IP6=2001:db8::2]",
	} {
		if got := fmt.Sprint(variables("IP", envOf(family).addresses("a"))); got != want {
			t.Errorf("%s: %s, want %s", family, got, want)
		}
	}
}
