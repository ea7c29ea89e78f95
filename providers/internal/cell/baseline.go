package cell

import (
	"slices"

	"vlab/internal/record"
	"vlab/plan"
	"vlab/schema"
)

// awaitBaselines has a cell judged again if one of its baselines changes, or has changed in an apply
// that left the cell out. It returns the steps that the judging must wait for. The runs need not.
func (p Provider) awaitBaselines(c *plan.Change) (steps []*plan.Step, err error) {
	for _, addr := range c.Planned.Args.Peers() {
		if awaited := c.Awaits(addr); len(awaited) > 0 {
			c.Update("its baseline " + addr.String() + " changes")
			steps = append(steps, awaited...)
		} else if c.Action == plan.Keep && !c.Hypothetical {
			if err := p.checkPin(c, addr); err != nil {
				return nil, err
			}
		}
	}
	return steps, nil
}

func (p Provider) checkPin(c *plan.Change, addr schema.Addr) error {
	series, err := p.Dir(c.Prior).Series()
	if err != nil {
		return err
	}
	base := c.Lab.Get(addr)
	done, err := p.Dir(base).Runs()
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(series.Expectations, func(e record.Expectation) bool {
		return e.Baseline != nil && e.Baseline.Series == base.ID && e.Baseline.Runs == len(done)
	}) {
		c.Update("its baseline " + addr.String() + " has new runs")
	}
	return nil
}

// pinBaselines stores which series a cell's baselines are, so that a report needs no state.
func (p Provider) pinBaselines(task *plan.Task) error {
	dir := p.Dir(task.Resource)
	series, err := dir.Series()
	if err != nil {
		return err
	}
	for _, e := range series.Expectations {
		if e.Baseline != nil {
			base := task.Reached.Get(e.Baseline.Address)
			done, err := p.Dir(base).Runs()
			if err != nil {
				return err
			}
			e.Baseline.Series, e.Baseline.Runs = base.ID, len(done)
		}
	}
	return dir.SaveSeries(series, p.host.Redactor)
}
