package daemon

import (
	"fmt"
	"net/netip"
	"testing"

	"vlab/internal/agent"
)

func TestOwnAddressesAreNoVIPs(t *testing.T) {
	var all []linkAddress
	for prefix, added := range map[string]uint32{
		"fe80::1/64": 1, "fd00::fffa/128": 2, "fd00::2/64": 3, "fd00::fffb/64": 4,
		"172.18.255.250/32": 5, "172.18.0.2/16": 6, "172.18.255.251/16": 7,
	} {
		all = append(all, linkAddress{Prefix: netip.MustParsePrefix(prefix), added: added})
	}
	if got := fmt.Sprint(withoutVIPs(all)); got != "[172.18.0.2 fd00::2]" {
		t.Errorf("they are %s", got)
	}
}

func TestATentativeAddressIsNoClaim(t *testing.T) {
	if !inOwnNetwork(t) {
		return
	}
	// Without a carrier, the address stays tentative.
	configure(t, `link add eth0 type veth peer name far
		link set eth0 up
		address add 2001:db8::fffa/128 dev eth0`)
	next, _ := converse(t, nil, agent.Call{Watch: "2001:db8::fffa"})
	want := func(present bool) {
		t.Helper()
		m := next()
		if m.Reply != nil && m.Reply.Error == "" {
			m = next()
		}
		if !m.IPv6 || m.Claim == nil || m.Claim.Present != present {
			t.Fatalf("it reported %+v with the claim %+v, want %t", m, m.Claim, present)
		}
	}
	want(false)
	configure(t, "link set far up")
	want(true)
	configure(t, "link set eth0 down")
	want(false)
}
