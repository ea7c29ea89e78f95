package cell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"vlab/internal/judge"
	"vlab/internal/record"
	"vlab/internal/run"
	"vlab/internal/session"
	"vlab/plan"
)

// run performs what the i-th environment owes to the series. It saves each run as it ends, so an
// interrupted step loses at most the run that was under way.
func (p Provider) run(ctx context.Context, task *plan.Task, i int) error {
	r, dir := task.Resource, p.Dir(task.Resource)
	owed := quotasOf(r.Args)[i]
	series, err := newReader(nil).measure(dir)
	if err != nil {
		return err
	}
	done := slices.DeleteFunc(series.Runs, func(run judge.Run) bool { return run.Record.Environment != owed.env })

	e := p.experimentOn(owed.env, r.Args, task.Lab)
	return session.With(ctx, p.host, e, task.Doing, func(ctx context.Context, runner *run.Runner) error {
		if e.Scenario.Destructive() {
			if err := task.Taint(); err != nil {
				return err
			}
		}
		for left := owed.left(done); left.total() > 0; left = owed.left(done) {
			summary := p.outline(runner, freeName(i, done), seedOf(r), len(done)*len(on.Get(r.Args))+i, e.Period())
			summary.Warmup = left.warmups > 0
			title := fmt.Sprintf("run %d of %d", len(done)+1, len(done)+left.total())
			measured, err := p.perform(ctx, task, runner, dir, summary, title, Expectations(r.Args))
			if err != nil {
				return err
			}
			done = append(done, measured)
			if e.Scenario.Destructive() && len(summary.Injections) > 0 {
				task.Note(e.Cluster.Addr.String() + " is now tainted, and the next apply replaces it")
				break
			}
		}
		return nil
	})
}

// outline begins the summary of a series' n-th run.
func (p Provider) outline(runner *run.Runner, name string, seed uint64, n int, period time.Duration) *record.Run {
	summary := runner.Outline()
	summary.Name, summary.Build, summary.Delay, summary.Seed = name, p.host.Build, delay(seed, n, period), seed+uint64(n)
	return &summary
}

// perform does one run, saves it, measures it and tells the user.
func (p Provider) perform(
	ctx context.Context, task *plan.Task, runner *run.Runner, dir record.Dir, summary *record.Run, title string, expected []record.Expectation,
) (judge.Run, error) {
	if summary.Warmup {
		title += " (warm-up)"
	}
	events, err := dir.NewWriter(summary, p.host.Redactor)
	if err != nil {
		return judge.Run{}, err
	}
	doing := func(phase string) { task.Doing(title + ": " + phase) }
	failed, unwritten := runner.Run(ctx, summary, events, doing), events.Close()
	// The checks after the heal fail most readily when the system is most broken. What the run has seen of that must stay.
	if seen := summary.Unsettled != "" || len(judge.Repairs(summary)) > 0; failed != nil && seen && unwritten == nil && ctx.Err() == nil {
		summary.Void = cmp.Or(summary.Void, "it ended with an error: "+failed.Error())
		unwritten = dir.SaveRun(summary, p.host.Redactor)
	}
	if err := errors.Join(failed, unwritten); err != nil {
		return judge.Run{}, err
	}
	if err := dir.SaveRun(summary, p.host.Redactor); err != nil {
		return judge.Run{}, err
	}
	measured, err := judge.Measure(summary, dir)
	if err == nil {
		task.Note(title + ": " + summarize(measured, expected))
	}
	return measured, err
}

// freeName names the next run of the i-th environment.
func freeName(i int, done []judge.Run) string {
	for n := 1; ; n++ {
		name := fmt.Sprintf("e%d-%03d", i+1, n)
		if !slices.ContainsFunc(done, func(run judge.Run) bool { return run.Record.Name == name }) {
			return name
		}
	}
}

// delay is the wait before the fault of the n-th run. Each is uniform over the period, and steps of
// the golden ratio spread any number of them evenly. It depends only on the seed and on n, so a resumed
// series goes on as it would have.
func delay(seed uint64, n int, period time.Duration) time.Duration {
	_, phase := math.Modf(rand.New(rand.NewPCG(seed, 0)).Float64() + float64(n)*math.Phi)
	return time.Duration(phase * float64(period))
}

func seedOf(cell *plan.Resource) uint64 {
	if chosen, ok := seed.Lookup(cell.Args); ok {
		return uint64(chosen)
	}
	id := fnv.New32a()
	id.Write([]byte(cell.ID))
	return uint64(id.Sum32())
}

func summarize(run judge.Run, expected []record.Expectation) string {
	cell := judge.Cell{Series: &record.Series{Expectations: expected}, Runs: []judge.Run{run}}
	figures := func(metrics []judge.Metric, group string) (all []string) {
		for _, m := range metrics {
			if v, ok := run.Metrics[record.Qualify(group, m.Name)]; ok && v.Missing == "" {
				all = append(all, m.Name+" "+m.Unit.Format(v.Number))
			}
		}
		return all
	}
	byGroup := cell.ByGroup()
	overall := figures(slices.DeleteFunc(cell.Main(), func(m judge.Metric) bool { return m.OfClients && byGroup != nil }), "")
	switch {
	case run.Void != "":
		overall = append(overall, "void: "+run.Void)
	case run.Unrecovered != "":
		overall = append(overall, run.Unrecovered)
	}
	var parts []string
	if overall != nil {
		parts = append(parts, strings.Join(overall, ", "))
	}
	for _, group := range judge.GroupsOf(cell) {
		if own := figures(byGroup, group); own != nil {
			parts = append(parts, group+": "+strings.Join(own, ", "))
		}
	}
	for _, f := range run.Findings {
		parts = append(parts, "finding: "+f.Text)
	}
	return strings.Join(parts, "; ")
}
