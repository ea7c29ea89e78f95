package fleet

import (
	"net/netip"
	"slices"
	"testing"

	"vlab/internal/cluster"
)

func TestNextHopsGoByTheNamesOfNodes(t *testing.T) {
	f := &Fleet{nodes: map[string]node{
		"west": {addresses: []netip.Addr{netip.MustParseAddr("10.0.0.2"), netip.MustParseAddr("fd00::2")}},
		"east": {addresses: []netip.Addr{netip.MustParseAddr("10.0.0.3"), netip.MustParseAddr("fd00::3")}},
	}}
	f.e.Cluster.Members = []cluster.Node{{Name: "west"}, {Name: "east"}}
	if got, want := f.nodesAt([]string{"10.0.0.2", "10.0.0.9", "fd00::2", "fd00::3"}), []string{"10.0.0.9", "east", "west"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if f.nodesAt([]string{}) == nil {
		t.Error("a lost route would be recorded as null, which is no report")
	}
}
