package cell

import (
	"maps"
	"slices"

	"vlab/schema"
)

// Shared is the part of a cell's schema that a hunt has too.
type Shared struct {
	VIP               schema.Attr[string]
	Workload, Clients *schema.Nested
	// Replicas and TrafficPolicy are the workload's.
	Replicas      schema.Attr[int]
	TrafficPolicy schema.Attr[string]
}

// Shared returns it.
func (Provider) Shared() Shared {
	return Shared{asked, workloadBlock, clients, replicas, trafficPolicy}
}

// Kinds returns the names of the kinds of fault, in order.
func (p Provider) Kinds() []string { return slices.Sorted(maps.Keys(p.kinds)) }
