package main

import (
	"context"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"vlab/cmd/vlab/internal/view"
	"vlab/internal/record"
	"vlab/plan"
	"vlab/providers"
	"vlab/schema"
)

// selection is the cells and searches that -target, -base and -shard leave.
type selection struct {
	view.Scope
	// All has those of all shards together.
	All []schema.Addr `json:"all"`
	// Lab is a digest of the evaluated lab, by which shards can tell that they belong together.
	Lab string `json:"lab"`
	// Configurations has such a digest for each declared cell and search, by which a result outlasts its cluster.
	Configurations map[schema.Addr]string `json:"configurations"`
	// Build has the commit from which the plan was made, which a saved plan outlasts.
	Build record.Build `json:"build,omitzero"`
}

func (s *selection) choose(addrs []schema.Addr) {
	for _, addr := range addrs {
		if providers.IsSearch(addr) {
			s.Searches = append(s.Searches, addr)
		} else {
			s.Cells = append(s.Cells, addr)
		}
	}
}

func (f *planFlags) scope() view.Scope {
	return view.Scope{Base: *f.base, Shard: f.shard.index, Shards: f.shard.of, Targets: *f.targets}
}

// request loads the lab and selects the job's cells and searches, which takes no state and no Docker. The request
// it returns lacks the state. With -base, comparison is the way from that version to this one.
func (s *session) request(ctx context.Context, j *job, f *planFlags) (req plan.Request, comparison *plan.Plan, err error) {
	j.Scope = f.scope()
	if req.Config, req.Variables, err = s.load(*f.inputs); err != nil {
		return req, nil, err
	}
	req.Partial, req.Targets = len(j.Targets) > 0, j.Targets
	fresh, warnings, err := s.draft(ctx, req, plan.NewState())
	if err != nil {
		return req, nil, err
	}
	j.All, j.draft = providers.Judged(fresh.Planned), fresh

	var base *plan.State
	if j.Base != "" {
		if base, err = s.supposeBase(ctx, j.Base, *f.inputs); err != nil {
			return req, nil, err
		}
		req.Replace = *f.replace // which selects a cell that has not changed
		if comparison, _, err = s.draft(ctx, req, base); err != nil {
			return req, nil, err
		}
		j.All = fresh.WithPeers(touched(j.All, comparison))
	}
	own := j.All
	if j.Shards > 0 {
		own = providers.Share(fresh, j.All, j.Shard, j.Shards)
	}
	j.choose(own)
	s.SetShard(j.Shard, j.Shards) // after the draft, which all shards must have in common
	if j.Base != "" || j.Shards > 0 {
		req.Partial, req.Targets = true, own
	}
	if j.Base != "" && j.Shards > 0 {
		if comparison, _, err = s.draft(ctx, req, base); err != nil {
			return req, nil, err
		}
	}
	if req.Replace = *f.replace; f.thenDestroy {
		req.Teardown = providers.Teardown(int(f.maxClusters))
	}
	if j.Base == "" && j.Shards == 0 && len(req.Replace) == 0 && req.Teardown == nil {
		j.fresh, j.warnings = fresh, warnings
	}
	return req, comparison, nil
}

// draft makes a plan without a lock. It does not show the warnings, which the final plan repeats.
func (s *session) draft(ctx context.Context, req plan.Request, state *plan.State) (*plan.Plan, hcl.Diagnostics, error) {
	req.State = state
	p, diags := s.Engine.Plan(ctx, req)
	if diags.HasErrors() {
		return nil, nil, s.diagnose(req.Config, diags)
	}
	return p, diags, nil
}

func touched(addrs []schema.Addr, by *plan.Plan) []schema.Addr {
	changed := map[schema.Addr]bool{}
	for _, c := range by.Changes {
		changed[c.Addr] = true
	}
	return slices.DeleteFunc(addrs, func(addr schema.Addr) bool { return !changed[addr] })
}
