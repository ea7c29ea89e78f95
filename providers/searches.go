package providers

import (
	"slices"

	"vlab/internal/search/hunt"
	"vlab/internal/search/tune"
	"vlab/plan"
	"vlab/providers/internal/cell"
	huntblock "vlab/providers/internal/hunt"
	tuneblock "vlab/providers/internal/tune"
	"vlab/schema"
)

// IsSearch reports whether an address is that of a tune or a hunt.
func IsSearch(addr schema.Addr) bool {
	return addr.Type == tuneblock.TypeName || addr.Type == huntblock.TypeName
}

// Judged returns the addresses of all in a lab that gets a verdict, in order: its cells and its searches.
func Judged(in *plan.Lab) (addrs []schema.Addr) {
	for _, r := range in.All() {
		if r.Addr.Type == cell.TypeName || IsSearch(r.Addr) {
			addrs = append(addrs, r.Addr)
		}
	}
	return addrs
}

// Share returns what the i-th of n shards has of some cells and searches. Every shard has every hunt.
func Share(p *plan.Plan, addrs []schema.Addr, i, n int) []schema.Addr {
	var hunts, others []schema.Addr
	for _, addr := range addrs {
		if addr.Type == huntblock.TypeName {
			hunts = append(hunts, addr)
		} else {
			others = append(others, addr)
		}
	}
	return slices.SortedFunc(slices.Values(append(p.Shard(others, i, n), hunts...)), schema.Addr.Compare)
}

// SetShard has the hunts that are planned from now on play the i-th of n shares of their scenarios. Both are zero for all.
func (w *Workspace) SetShard(i, n int) { w.host.Shard, w.host.Shards = i, n }

// SearchForecasts is what a plan can say of its searches.
type SearchForecasts struct {
	Tunes map[schema.Addr]tune.Ranking
	Hunts map[schema.Addr]hunt.Outline
}

// SearchForecasts returns those of the searches that a plan changes.
func (w *Workspace) SearchForecasts(p *plan.Plan) SearchForecasts {
	f := SearchForecasts{map[schema.Addr]tune.Ranking{}, map[schema.Addr]hunt.Outline{}}
	for _, c := range p.Changes {
		switch {
		case c.Planned == nil:
		case c.Addr.Type == tuneblock.TypeName:
			f.Tunes[c.Addr] = tuneblock.New(w.host, w.cells).Forecast(c.Planned)
		case c.Addr.Type == huntblock.TypeName:
			f.Hunts[c.Addr] = huntblock.New(w.host, w.cells).Forecast(c.Planned)
		}
	}
	return f
}
