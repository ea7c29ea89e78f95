package vipaddress

import (
	"net/netip"
	"testing"

	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/schema"
)

type choice struct{ subnet, written, want string }

func checkChoices(t *testing.T, choose func(netip.Prefix, netip.Addr, int) (netip.Addr, error), choices []choice) {
	t.Helper()
	for _, c := range choices {
		written, _ := netip.ParseAddr(c.written)
		got, err := choose(netip.MustParsePrefix(c.subnet), written, 5)
		if (err != nil) != (c.want == "") || err == nil && got.String() != c.want {
			t.Errorf("%q in %s: got %s, %v, want %q", c.written, c.subnet, got, err, c.want)
		}
	}
}

func TestAVIPOnTheLinkIsClearOfTheNodes(t *testing.T) {
	checkChoices(t, onLink, []choice{
		{"172.18.0.0/16", "", "172.18.255.250"},
		{"192.168.16.0/20", "", "192.168.31.250"},
		{"10.0.0.64/28", "", "10.0.0.74"},
		{"172.18.0.0/16", "172.18.9.9", "172.18.9.9"},
		{"172.18.0.0/16", "172.19.0.9", ""},
		{"172.18.0.0/16", "172.17.255.250", ""},
		{"172.18.0.0/16", "172.18.0.255", ""},
		{"172.18.0.0/16", "172.18.1.0", "172.18.1.0"},
		{"172.18.0.0/16", "172.18.255.255", ""},
		{"fd00:1::/64", "", "fd00:1::ffff:ffff:ffff:fffa"},
		{"fd00:1::/64", "fd00:1::100", "fd00:1::100"},
		{"fd00:1::/64", "fd00:1::ff", ""},
		{"fd00:1::/64", "fd00:2::100", ""},
	})
}

func TestARoutedVIPIsOffTheLink(t *testing.T) {
	checkChoices(t, routed, []choice{
		{"172.18.0.0/16", "", "192.0.2.250"},
		{"172.18.0.0/16", "10.1.1.1", "10.1.1.1"},
		{"172.18.0.0/16", "172.18.9.9", ""},
		{"fd00:1::/64", "", "2001:db8::fa"},
		{"fd00:1::/64", "fd00:1::100", ""},
	})
}

func TestTheSecondVIPIsNotTheFirst(t *testing.T) {
	r, subnet := &plan.Resource{Addr: schema.Addr{Type: attr.KubeVIPType}}, netip.MustParsePrefix("172.18.0.0/16")
	for first, want := range map[string]string{"172.18.255.250": "172.18.255.249", "172.18.9.9": "172.18.255.250", "192.0.2.250": "192.0.2.249"} {
		if got := Second(r, subnet, netip.MustParseAddr(first)); got.String() != want {
			t.Errorf("beside %s it is %s, want %s", first, got, want)
		}
	}
}
