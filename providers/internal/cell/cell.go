// Package cell is the cell block: an experiment, its series of runs, and its verdict.
package cell

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"vlab/internal/balancer"
	"vlab/internal/fault"
	"vlab/internal/host"
	"vlab/internal/judge"
	"vlab/internal/phrase"
	"vlab/internal/record"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/schema"
)

// Provider implements [plan.Provider]. A cell's ID is that of its current series.
type Provider struct {
	host      *host.Host
	manifests Manifests
	// balancers is by block type, and kinds by name.
	balancers map[string]Balancer
	kinds     map[string]fault.Kind
}

// Balancer is the provider of a block that gives a cell its VIP.
type Balancer interface {
	Type() *schema.Type
	// Program is what faults call its process, and Faults returns those that only it can have.
	Program() string
	Faults() []fault.Kind
	// VIPs has at most one for Services and one for the API server. A cell that does not say asks the first.
	VIPs(*plan.Resource) []*balancer.VIP
	// Derived returns the mode and the timers in force that no argument has, by name and as a plan would write them.
	Derived(*plan.Resource) map[string]string
}

// New returns the provider of cells that can be on a cluster, or on any of some load balancers.
func New(h *host.Host, manifests Manifests, balancers ...Balancer) Provider {
	p := Provider{h, manifests, map[string]Balancer{}, map[string]fault.Kind{}}
	var (
		programs []string
		own      []fault.Kind
	)
	for _, b := range balancers {
		p.balancers[b.Type().Name], programs, own = b, append(programs, b.Program()), append(own, b.Faults()...)
	}
	for _, kind := range append(fault.Kinds(programs...), own...) {
		p.kinds[kind.Name] = kind
	}
	return p
}

// Records returns the folder that has a folder for each series.
func (p Provider) Records() string { return p.host.Data("runs") }

// Dir returns the folder of the series of a cell or a search.
func (p Provider) Dir(r *plan.Resource) record.Dir { return record.DirOf(p.Records(), r.Addr, r.ID) }

// Refresh implements [plan.Provider]. Plan reads the records anyway, and notices what is missing.
func (Provider) Refresh(context.Context, *plan.Resource, *plan.Lab) (plan.Drift, error) {
	return plan.Drift{}, nil
}

// Plan implements [plan.Provider].
func (p Provider) Plan(ctx context.Context, c *plan.Change) error {
	for _, r := range Surroundings(c.Planned.Args, c.Lab) {
		c.DependOn(r.Addr)
	}
	if c.Hypothetical {
		p.compare(c)
		_, err := p.awaitBaselines(c)
		return err
	}
	done, err := p.continued(ctx, c)
	if err != nil {
		return err
	}
	// The steps of one cell run in parallel, and the first of them writes the series.
	var once sync.Once
	var seriesErr error
	withSeries := func(run func(context.Context, *plan.Task) error) func(context.Context, *plan.Task) error {
		return func(ctx context.Context, task *plan.Task) error {
			if once.Do(func() { seriesErr = p.saveSeries(ctx, task) }); seriesErr != nil {
				return seriesErr
			}
			return run(ctx, task)
		}
	}

	var steps []*plan.Step
	quotas := quotasOf(c.Planned.Args)
	for i, owed := range quotas {
		left := owed.left(done)
		if left.total() == 0 {
			continue
		}
		c.Update("runs are missing")
		e := *checked(c.Planned)
		if i > 0 {
			e = p.experimentOn(owed.env, c.Planned.Args, c.Lab)
		}
		loads, err := p.Loads(ctx, c, c.Planned, e)
		if err != nil {
			return err
		}
		step := &plan.Step{
			Kind: "run", ID: "run " + c.Addr.String(), After: loads,
			Lock: e.Cluster.Addr, Destructive: e.Scenario.Destructive(), Noise: plan.NeedsQuiet, Estimate: e.Estimate(left.total()),
			Run: withSeries(func(ctx context.Context, task *plan.Task) error { return p.run(ctx, task, i) }),
		}
		if len(quotas) > 1 {
			step.ID += " on " + e.Environment.String()
		}
		step.Title = step.ID + " " + phrase.Count(left.total(), "time")
		steps = append(steps, c.Add(step))
	}
	baselines, err := p.awaitBaselines(c)
	if err != nil {
		return err
	}
	if c.Action != plan.Keep {
		verdict.SetUnknown(c.Planned.Computed)
		metrics.SetUnknown(c.Planned.Computed)
		c.Add(&plan.Step{Kind: "judge", After: append(steps, baselines...), Estimate: time.Second, Run: withSeries(p.judge)})
	}
	return nil
}

// compare starts a new series if the cell's inputs are not those of the supposed state.
func (p Provider) compare(c *plan.Change) {
	if c.New() {
		return
	}
	why := Cause(c.Addr, InputsOf(c.Prior, c.PriorLab), InputsOf(c.Planned, c.Lab))
	// All clusters are supposed to have the same addresses, so a fault that names another's reads alike.
	if why == "" && !slices.Equal(p.environments(c.Prior.DependsOn), p.environments(c.Planned.DependsOn)) {
		why = "its arguments changed"
	}
	ReplaceIfChanged(c, why, Surroundings(c.Planned.Args, c.Lab))
}

// environments keeps the clusters and the load balancers.
func (p Provider) environments(addrs []schema.Addr) []schema.Addr {
	return slices.DeleteFunc(slices.Clone(addrs), func(a schema.Addr) bool { return a.Type != attr.ClusterType && p.balancers[a.Type] == nil })
}

// continued returns the runs that the cell keeps, and starts a new series if it can keep none.
func (p Provider) continued(ctx context.Context, c *plan.Change) ([]judge.Run, error) {
	if c.New() {
		return nil, nil
	}
	kept, err := p.Kept(ctx, c, InputsOf(c.Planned, c.Lab))
	if kept == nil {
		return nil, err
	}
	judged, err := newReader(nil).judge(kept.Dir)
	// Outputs must not go on saying what an earlier version of the judge did.
	if was, ok := verdict.Lookup(c.Prior.Computed); err == nil && ok && c.Action == plan.Keep && was != string(judged.Verdict) {
		c.Update("its records no longer give the verdict " + was)
	}
	return judged.Runs, err
}

// saveSeries starts the series, or gives the one that exists the current expectations.
func (p Provider) saveSeries(ctx context.Context, task *plan.Task) error {
	r := task.Resource
	// The plan could not compare what only apply has told.
	if err := p.checkAlike(on.Get(r.Args), task.Reached); err != nil {
		return err
	}
	series, err := p.Open(r, func() (*record.Series, error) {
		return p.newSeries(ctx, r, task.Reached) // the state may have a variation of another environment
	})
	if err != nil {
		return err
	}
	series.Runs, series.Expectations = runs.Get(r.Args), Expectations(r.Args)
	return p.Dir(r).SaveSeries(series, p.host.Redactor)
}

// newSeries describes a cell whose loads are done.
func (p Provider) newSeries(ctx context.Context, r *plan.Resource, in *plan.Lab) (series *record.Series, err error) {
	e := p.Experiment(r, in)
	series = &record.Series{
		Address: r.Addr, ID: r.ID, Started: time.Now(), Runs: runs.Get(r.Args), Expectations: Expectations(r.Args),
		Inputs: InputsOf(r, in), Environments: on.Get(r.Args), Fault: e.Scenario.Title(), Predictions: e.Scenario.Prediction().Bands,
	}
	series.Chosen, series.Derived = chosenOf(r, in, series.Inputs), p.derivedOf(r, in)
	if e.VIP != nil {
		series.Program = e.VIP.Program
	}
	series.Images, err = p.imagesOf(ctx, r.Args, e, in)
	return series, err
}

func (p Provider) judge(_ context.Context, task *plan.Task) error {
	if err := p.pinBaselines(task); err != nil {
		return err
	}
	judged, err := newReader(nil).judge(p.Dir(task.Resource))
	if err != nil {
		return err
	}
	medians := map[string]float64{}
	for _, m := range judged.Metrics() {
		if median, ok := judged.Median(m.Name); ok {
			medians[m.Name] = median
		}
	}
	verdict.Set(task.Resource.Computed, string(judged.Verdict))
	metrics.Set(task.Resource.Computed, medians)
	return nil
}

// Delete implements [plan.Provider]. Records are never deleted.
func (Provider) Delete(*plan.Change) *plan.Step { return nil }

// Retire takes the cells that the lab no longer declares out of its report, and puts those back that
// it declares again. The state cannot tell, for it forgets cells whenever their clusters go.
func (p Provider) Retire(declared func(schema.Addr) bool) error {
	history, err := record.ReadHistory(p.Records())
	for _, s := range history.Newest() {
		if retired := !declared(s.Address); retired != s.Retired {
			s.Retired = retired
			err = errors.Join(err, s.Dir.SaveSeries(s.Series, p.host.Redactor))
		}
	}
	return err
}
