// Package hunt is the hunt block: a search for scenarios after which a load balancer does not come back whole.
package hunt

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/host"
	"vlab/internal/phrase"
	"vlab/internal/record"
	"vlab/internal/search/hunt"
	"vlab/plan"
	"vlab/providers/internal/cell"
)

// Provider implements [plan.Provider]. A hunt's ID is that of its current series.
type Provider struct {
	host   *host.Host
	cells  cell.Provider
	shared cell.Shared
}

// New returns the provider of hunts whose trials are such cells.
func New(h *host.Host, cells cell.Provider) Provider { return Provider{h, cells, cells.Shared()} }

// Check implements [plan.Provider].
func (p Provider) Check(r *plan.Resource, in *plan.Lab) hcl.Diagnostics {
	d, diags := p.design(r, in)
	r.Unstored = d
	return diags
}

// designOf returns that of a planned hunt.
func designOf(r *plan.Resource) *design { return r.Unstored.(*design) }

// Refresh implements [plan.Provider]. Plan reads the records anyway, and notices what is missing.
func (Provider) Refresh(context.Context, *plan.Resource, *plan.Lab) (plan.Drift, error) {
	return plan.Drift{}, nil
}

// Delete implements [plan.Provider]. Records are never deleted.
func (Provider) Delete(*plan.Change) *plan.Step { return nil }

// share returns the question of this process's shard.
func (p Provider) share(d *design) *record.Hunt {
	q := d.question
	q.Shard, q.Shards = max(p.host.Shard, 1), max(p.host.Shards, 1)
	q.Budget /= time.Duration(q.Shards)
	if q.Scenarios > 0 { // every shard plays one at least
		q.Scenarios = max((q.Scenarios+q.Shards-q.Shard)/q.Shards, 1)
	}
	return &q
}

// inputsOf returns all that a hunt's scenarios and their outcomes depend on.
func (p Provider) inputsOf(d *design) record.Inputs {
	inputs, own := cell.InputsOf(d.quiet, d.lab), cell.SettingsOf(d.block.Args, budget.Name(), scenarios.Name())
	if p.host.Shards > 1 {
		own["shard"] = fmt.Sprintf("%d/%d", p.host.Shard, p.host.Shards)
	}
	inputs[d.block.Addr.String()] = own
	return inputs
}

// Plan implements [plan.Provider].
func (p Provider) Plan(ctx context.Context, c *plan.Change) error {
	d := designOf(c.Planned)
	for _, r := range cell.Surroundings(d.quiet.Args, c.Lab) {
		c.DependOn(r.Addr)
	}
	if c.Hypothetical {
		p.compare(c)
		return nil
	}
	spent, err := p.continued(ctx, c)
	if err != nil || c.Action == plan.Keep {
		return err
	}
	e, q := p.cells.Experiment(d.quiet, c.Lab), p.share(d)
	loads, err := p.cells.Loads(ctx, c, d.quiet, e)
	if err != nil {
		return err
	}
	verdict.SetUnknown(c.Planned.Computed)
	findings.SetUnknown(c.Planned.Computed)
	left := max(q.Budget-spent, time.Second)
	c.Add(&plan.Step{
		Kind: "run", Title: fmt.Sprintf("run %s for up to %s", c.Addr, phrase.Duration(left.Round(time.Second))), After: loads,
		Lock: e.Cluster.Addr, Noise: plan.NeedsQuiet, Estimate: left, FixedEstimate: true, Run: p.run,
	})
	return nil
}

// compare starts a new hunt if its inputs are not those of the supposed state.
func (p Provider) compare(c *plan.Change) {
	if c.New() {
		return
	}
	d := designOf(c.Planned)
	cell.ReplaceIfChanged(c, cell.Cause(c.Addr, p.inputsOf(designOf(c.Prior)), p.inputsOf(d)), cell.Surroundings(d.quiet.Args, c.Lab))
}

// continued returns what the hunt has spent, and starts a new one if it cannot go on.
func (p Provider) continued(ctx context.Context, c *plan.Change) (time.Duration, error) {
	if c.New() {
		return 0, nil
	}
	kept, err := p.cells.Kept(ctx, c, p.inputsOf(designOf(c.Planned)))
	if kept == nil {
		return 0, err
	}
	result, err := Report([]record.Stored{*kept})
	var moved string
	if err == nil && len(result.Played) > 0 { // all trials have the same images
		moved, err = p.cells.RefMoved(ctx, result.Played[0].Cell.Series)
	}
	switch {
	case err != nil:
		return 0, err
	case moved != "":
		c.Replace(moved)
		return 0, nil
	case !kept.Hunt.Finished:
		c.Update("it has not finished")
	// Outputs must not go on saying what an earlier version of the judge did.
	case verdict.Get(c.Prior.Computed) != string(result.Verdict) || findings.Get(c.Prior.Computed) != len(result.Findings):
		c.Update("its records no longer give its result")
	}
	return result.Spent, nil
}

// Forecast returns what a planned hunt is going to play.
func (p Provider) Forecast(r *plan.Resource) hunt.Outline {
	d := designOf(r)
	q := p.share(d)
	outline := hunt.Outline{Kinds: q.Kinds, Checks: hunt.Checks(), MaxFaults: q.MaxFaults, Budget: q.Budget, Scenarios: q.Scenarios}
	for _, w := range d.space.Workloads {
		outline.Workloads = append(outline.Workloads, cmp.Or(hunt.Words(w.Args), "as written"))
	}
	for _, kind := range slices.Sorted(maps.Keys(d.leftOut)) {
		i := slices.IndexFunc(outline.LeftOut, func(l hunt.LeftOut) bool { return l.Why == d.leftOut[kind] })
		if i < 0 {
			i, outline.LeftOut = len(outline.LeftOut), append(outline.LeftOut, hunt.LeftOut{Why: d.leftOut[kind]})
		}
		outline.LeftOut[i].Kinds = append(outline.LeftOut[i].Kinds, kind)
	}
	return outline
}
