package router

import (
	"net/netip"
	"testing"
)

func TestAddressIsBelowThoseOfVIPs(t *testing.T) {
	for subnet, want := range map[string]string{
		"172.18.0.0/16": "172.18.0.254", "192.168.16.0/20": "192.168.16.254", "10.1.2.0/24": "10.1.2.126", "10.1.2.64/26": "10.1.2.94", "fd00:1::/64": "fd00:1::fe",
	} {
		if got := addressIn(netip.MustParsePrefix(subnet)); got.String() != want {
			t.Errorf("in %s: got %s, want %s", subnet, got, want)
		}
	}
}
