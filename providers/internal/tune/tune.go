// Package tune is the tune block: a search for the best settings of a load balancer.
package tune

import (
	"context"
	"fmt"
	"time"

	"vlab/internal/host"
	"vlab/internal/judge"
	"vlab/internal/record"
	"vlab/internal/search/tune"
	"vlab/plan"
	"vlab/providers/internal/cell"
)

// Provider implements [plan.Provider]. A tune's ID is that of its current series.
type Provider struct {
	host  *host.Host
	cells cell.Provider
}

// New returns the provider of tunes that run their cells with another.
func New(h *host.Host, cells cell.Provider) Provider { return Provider{h, cells} }

// checked is a tune's [plan.Resource.Unstored].
type checked struct {
	question *record.Tune
	// inputs are set when it is planned.
	inputs record.Inputs
}

func checkedOf(r *plan.Resource) *checked { return r.Unstored.(*checked) }

// questionOf returns that of a checked tune. It must not be changed.
func questionOf(r *plan.Resource) *record.Tune { return checkedOf(r).question }

// Forecast returns what the models say of a planned tune's settings.
func (Provider) Forecast(r *plan.Resource) tune.Ranking { return tune.RankingOf(questionOf(r)) }

// Report judges a tune from its records alone.
func Report(s record.Stored) (tune.Result, error) {
	trials, err := trialsOf(s)
	if err != nil {
		return tune.Result{}, err
	}
	return tune.Judge(s.Series, trials), nil
}

func trialsOf(s record.Stored) ([]judge.Cell, error) {
	trials, err := cell.Trials(s.Dir)
	if err != nil {
		return nil, err
	}
	if err := tune.Check(s.Tune, trials); err != nil {
		return nil, fmt.Errorf("the tune in %s is damaged: %w. Restore it, or move its folder away to search afresh", s.Dir, err)
	}
	return trials, nil
}

// Refresh implements [plan.Provider]. Plan reads the records anyway, and notices what is missing.
func (Provider) Refresh(context.Context, *plan.Resource, *plan.Lab) (plan.Drift, error) {
	return plan.Drift{}, nil
}

// Plan implements [plan.Provider].
func (p Provider) Plan(ctx context.Context, c *plan.Change) error {
	for _, addr := range cellsOf(c.Planned.Args) {
		for _, r := range cell.Surroundings(c.Lab.Get(addr).Args, c.Lab) {
			c.DependOn(r.Addr)
		}
	}
	checkedOf(c.Planned).inputs = inputsOf(c.Planned, c.Lab)
	if c.Hypothetical {
		compare(c)
		return nil
	}
	q, trials, err := p.continued(ctx, c)
	if err != nil {
		return err
	}
	step := &plan.Step{Kind: "search", Title: "judge " + c.Addr.String(), Estimate: time.Second, Run: p.search}
	step.Lock = c.Lab.Get(q.On).Args.Home()
	if _, goesOn := tune.Next(q, trials); goesOn {
		c.Update("its search is not over")
		step.Title, step.Noise, step.Estimate = "search "+c.Addr.String(), plan.NeedsQuiet, min(tune.Estimate(q, trials), q.Budget-q.Spent)
		step.FixedEstimate = true
		for _, tuned := range q.Cells {
			r := c.Lab.Get(tuned.Address)
			loads, err := p.cells.Loads(ctx, c, r, p.cells.Experiment(r, c.Lab))
			if err != nil {
				return err
			}
			step.After = append(step.After, loads...)
		}
	}
	if c.Action != plan.Keep {
		verdict.SetUnknown(c.Planned.Computed)
		best.SetUnknown(c.Planned.Computed)
		c.Add(step)
	}
	return nil
}

// compare starts a new search if the tune's inputs are not those of the supposed state.
func compare(c *plan.Change) {
	if c.New() {
		return
	}
	var needed []*plan.Resource
	for _, addr := range c.Planned.DependsOn {
		needed = append(needed, c.Lab.Get(addr))
	}
	cell.ReplaceIfChanged(c, cell.Cause(c.Addr, checkedOf(c.Prior).inputs, checkedOf(c.Planned).inputs), needed)
}

// continued returns the question and the trials that the tune goes on with. It starts a new search if it can keep none.
func (p Provider) continued(ctx context.Context, c *plan.Change) (*record.Tune, []judge.Cell, error) {
	asked := questionOf(c.Planned)
	if c.New() {
		return asked, nil, nil
	}
	kept, err := p.cells.Kept(ctx, c, checkedOf(c.Planned).inputs)
	if kept == nil {
		return asked, nil, err
	}
	trials, err := trialsOf(*kept)
	if err != nil {
		return nil, nil, err
	}
	kept.Tune.Budget = asked.Budget
	// Outputs must not go on saying what an earlier version of the judge did.
	if was, ok := verdict.Lookup(c.Prior.Computed); ok && was != string(tune.Judge(kept.Series, trials).Verdict) {
		c.Update("its records no longer give the verdict " + was)
	}
	return kept.Tune, trials, nil
}

// Delete implements [plan.Provider]. Records are never deleted.
func (Provider) Delete(*plan.Change) *plan.Step { return nil }
