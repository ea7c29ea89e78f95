package workload

import (
	"slices"
	"testing"
)

func TestStrays(t *testing.T) {
	east, west := endpoint{ip: "e", node: "east1", hints: []string{"east"}}, endpoint{ip: "w", node: "west1", hints: []string{"west"}}
	both := []string{"e", "w"}
	for title, c := range map[string]struct {
		ready       []endpoint
		node, zone  string
		rules, want []string
	}{
		"routed by zone":              {[]endpoint{east, west}, "east2", "east", []string{"e"}, nil},
		"hints ignored":               {[]endpoint{east, west}, "east2", "east", both, []string{"west1"}},
		"no replica for the zone":     {[]endpoint{east, west}, "north1", "north", both, nil},
		"a replica without hints":     {[]endpoint{east, west, {ip: "x"}}, "east2", "east", both, nil},
		"its own, lent to other zone": {[]endpoint{east, {ip: "w", node: "east2", hints: []string{"west"}}}, "east2", "east", both, nil},
	} {
		if got := strays(c.ready, c.node, c.zone, c.rules); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", title, got, c.want)
		}
	}
}
