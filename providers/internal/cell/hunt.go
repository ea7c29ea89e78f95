package cell

import (
	"maps"
	"slices"

	"vlab/internal/fault"
	"vlab/schema"
)

var checkStandbys = schema.Bool("check_standbys", "Whether every run ends with a test of every standby. "+
	"By default vlab tests only [the standbys that the run has disturbed](cells.md#findings). The metrics `repairs` and `failed_standbys` need this argument.")

// Shared is the part of a cell's schema that a hunt has too.
type Shared struct {
	// Balancers has the types of block that can give a cell its VIP.
	Balancers         []string
	VIP               schema.Attr[string]
	Workload, Clients *schema.Nested
	// Replicas and TrafficPolicy are the workload's.
	Replicas      schema.Attr[int]
	TrafficPolicy schema.Attr[string]
}

// Shared returns it.
func (p Provider) Shared() Shared {
	return Shared{slices.Sorted(maps.Keys(p.balancers)), asked, workloadBlock, clients, replicas, trafficPolicy}
}

// Kinds returns the kinds of fault, by name.
func (p Provider) Kinds() map[string]fault.Kind { return maps.Clone(p.kinds) }
