package hunt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"vlab/internal/fault"
	"vlab/internal/judge"
	"vlab/internal/record"
	"vlab/internal/search/hunt"
	"vlab/internal/session"
	"vlab/plan"
	"vlab/providers/internal/cell"
	"vlab/schema"
)

// mostStalls is how many trials in a row may end before their first fault. The lab is then in no state to be hunted in.
const mostStalls = 4

// hunter is a hunt under way.
type hunter struct {
	Provider
	d      *design
	task   *plan.Task
	dir    record.Dir
	series *record.Series
}

// run plays scenarios until the hunt is over. It saves each as it ends, so a kill loses at most the one under way.
func (p Provider) run(ctx context.Context, task *plan.Task) error {
	d, diags := p.design(task.Resource, task.Lab)
	if diags.HasErrors() {
		return diags
	}
	h := hunter{Provider: p, d: d, task: task, dir: p.cells.Dir(task.Resource)}
	if err := h.begin(); err != nil {
		return err
	}
	trials, err := h.playAll(ctx)
	if err != nil {
		return err
	}
	h.series.Hunt.Finished, h.series.Hunt.Trials = true, len(trials)
	result := hunt.Judge([]hunt.Shard{{Series: h.series, Trials: trials}})
	verdict.Set(task.Resource.Computed, string(result.Verdict))
	findings.Set(task.Resource.Computed, len(result.Findings))
	return h.dir.SaveSeries(h.series, p.host.Redactor)
}

// begin starts the series, or gives the one that exists the current limits.
func (h *hunter) begin() (err error) {
	r := h.task.Resource
	h.series, err = h.cells.Open(r, func() (*record.Series, error) {
		return &record.Series{
			Address: r.Addr, ID: r.ID, Started: time.Now(), Inputs: h.inputsOf(h.d), Environments: []schema.Addr{h.d.question.On},
			Program: h.cells.Experiment(h.d.quiet, h.d.lab).VIP.Program,
		}, nil
	})
	if err != nil {
		return err
	}
	h.series.Hunt = h.share(h.d)
	return h.dir.SaveSeries(h.series, h.host.Redactor)
}

func (h *hunter) playAll(ctx context.Context) ([]hunt.Trial, error) {
	begun, trials, err := readTrials(h.dir)
	if err != nil {
		return nil, err
	}
	for stalls := 0; ; {
		next, ok := hunt.Next(h.series.Hunt, h.d.space, trials)
		if !ok {
			return trials, nil
		}
		if len(begun) > len(trials) { // it was interrupted, perhaps in another version of vlab
			next = *begun[len(trials)].Series.Scenario
		}
		t, err := h.play(ctx, next, len(trials)+1)
		if err != nil {
			return nil, err
		}
		trials = append(trials, t)
		if !t.Stalled {
			stalls = 0
		} else if stalls++; stalls == mostStalls {
			return nil, fmt.Errorf("%d trials in a row could not be played. The last: %s", mostStalls, t.Void)
		}
	}
}

// play gives a scenario one run on a fresh install, so that no earlier scenario can be the cause of what it shows.
func (h *hunter) play(ctx context.Context, s record.Scenario, number int) (hunt.Trial, error) {
	began, cells, dir, q := time.Now(), h.cells, h.dir.Trial(number), h.series.Hunt
	played, diags := h.d.cell(s)
	if diags.HasErrors() {
		return hunt.Trial{}, diags
	}
	title := fmt.Sprintf("trial %d", number)
	h.task.Note(fmt.Sprintf("%s (%s): %s", title, s.Purpose, hunt.Title(s)))
	h.task.Doing(title + ": restarting the load balancer")
	if err := session.Restart(ctx, h.host, cells.Experiment(played, h.d.lab)); err != nil {
		return hunt.Trial{}, err
	}
	trial, err := cells.Try(ctx, h.task, cell.Trial{
		Cell: played, Lab: h.d.lab, Dir: dir, Title: title, Untimed: true,
		Seed:     rand.NewPCG(q.Seed, uint64(q.Shard)<<32|uint64(number)).Uint64() >> 32,
		Describe: func(series *record.Series) { series.Scenario = &s },
		More:     func(c judge.Cell) bool { return len(c.Runs) == 0 },
	})
	if _, spoiled := errors.AsType[*plan.Spoiled](err); spoiled || ctx.Err() != nil || trial.Series == nil {
		return hunt.Trial{}, cmp.Or(err, context.Cause(ctx))
	}
	// Random faults can get in each other's way so that a cell would end with an error. The hunt goes on.
	if err != nil {
		h.task.Note(title + ": error: " + err.Error())
		// A run that had seen a violation by then has been saved.
		saved, unreadable := cell.Report(record.History{{Series: trial.Series, Dir: dir}}, nil)
		if unreadable != nil {
			return hunt.Trial{}, errors.Join(err, unreadable)
		}
		trial = saved[0]
		trial.Series.Scenario.Error = err.Error()
		_, trial.Series.Scenario.Mistake = errors.AsType[fault.Mistake](err)
	}
	trial.Series.Scenario.Took = time.Since(began).Round(time.Millisecond)
	if err := dir.SaveSeries(trial.Series, h.host.Redactor); err != nil {
		return hunt.Trial{}, err
	}
	return hunt.TrialOf(trial, dir)
}
