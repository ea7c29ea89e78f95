package docker

import (
	"fmt"
	"testing"
)

func TestParseNetwork(t *testing.T) {
	network, err := parseNetwork(`{"IPAM": {"Config": [{"Subnet": "fd12::/64"}, {"Subnet": "172.18.0.0/16"}]}, "Containers": {
		"1": {"Name": "both", "IPv4Address": "172.18.0.2/16", "IPv6Address": "fd12::2/64"},
		"2": {"Name": "one", "IPv4Address": "172.18.0.3/16", "IPv6Address": ""}}}`)
	const want = "{172.18.0.0/16 fd12::/64} map[both:[172.18.0.2 fd12::2] one:[172.18.0.3]]"
	if got := fmt.Sprint(network.Subnets, network.Addresses); err != nil || got != want {
		t.Errorf("got %s, %v", got, err)
	}
}
