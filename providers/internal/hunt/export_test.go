package hunt

import (
	"vlab/internal/host"
	"vlab/internal/record"
	"vlab/internal/search/hunt"
	"vlab/plan"
)

// These let a test plan a lab with all block types, which package hunt may not import.

func SpaceOf(r *plan.Resource) (*record.Hunt, hunt.Space) {
	return &designOf(r).question, designOf(r).space
}

func LeftOutOf(r *plan.Resource) map[string]string { return designOf(r).leftOut }

func CellOf(r *plan.Resource, s record.Scenario) *plan.Resource {
	cell, _ := designOf(r).cell(s)
	return cell
}

func ShareOf(r *plan.Resource, shard, shards int) *record.Hunt {
	return Provider{host: &host.Host{Shard: shard, Shards: shards}}.share(designOf(r))
}
