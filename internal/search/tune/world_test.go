package tune

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"vlab/internal/judge"
	"vlab/internal/record"
	"vlab/schema"
)

// world is a simulated cluster. Its cell in of measures outage, and its kept cell expects no change of holder.
type world struct {
	seed uint64
	// outage and changes give a run's metrics, from the picks of its option.
	outage  func(picks []int, r *rand.Rand) float64
	changes func(picks []int, r *rand.Rand) float64
	// down and void may be nil.
	down, void func(picks []int) bool
	// slowness is how much longer than the models say a run takes, as a share.
	slowness float64
}

func address(text string) schema.Addr {
	addr, err := schema.ParseAddr(text)
	if err != nil {
		panic(err)
	}
	return addr
}

// question has an axis of each size. predicted gives an option's median, and may be nil. So may doubt.
func question(budget time.Duration, predicted func([]int) float64, doubt func([]int) bool, sizes ...int) *record.Tune {
	q := &record.Tune{
		On: address("kube_vip.lb"), Metric: "outage", Budget: budget,
		Cells: []record.TunedCell{{Address: address("cell.loss"), Runs: 6, Warmups: 1}, {Address: address("cell.stall"), Runs: 6, Warmups: 1}},
	}
	for i, size := range sizes {
		axis := record.Axis{Key: string(rune('a' + i))}
		for n := range size {
			axis.Values = append(axis.Values, strconv.Itoa(n))
		}
		q.Vary = append(q.Vary, axis)
	}
	var valid []record.Option
	for n := range Combinations(q.Vary) {
		o := record.Option{Picks: Picks(q.Vary, n)}
		o.Cells = []record.Outlook{{Run: 25 * time.Second}, {Run: 10 * time.Second, Doubt: doubt != nil && doubt(o.Picks)}}
		if predicted != nil {
			median := predicted(o.Picks)
			o.Predicted = &record.Band{Low: median - 2.5, High: median + 4, Median: &median}
		}
		valid = append(valid, o)
	}
	Rank(q, valid)
	return q
}

func always([]int) bool { return true }

func steady([]int, *rand.Rand) float64 { return 0 }

// around has the spread of a takeover with a retry period of 1 s.
func around(median func([]int) float64) func([]int, *rand.Rand) float64 {
	return func(picks []int, r *rand.Rand) float64 { return median(picks) + 0.8*r.NormFloat64() }
}

// play goes on for at most some runs, as an apply does.
func (w world) play(q *record.Tune, trials []judge.Cell, most int) (_ []judge.Cell, course []Step) {

	for step, ok := Next(q, trials); ok && len(course) < most; step, ok = Next(q, trials) {
		course = append(course, step)
		picks := q.Options[step.Option].Picks
		runs, warmups := step.Runs(q)
		i := slices.IndexFunc(trials, func(trial judge.Cell) bool { return StepOf(trial) == step })
		if i < 0 {
			series := &record.Series{Runs: runs, Candidate: &record.Candidate{Option: step.Option, Cell: step.Cell, Fresh: step.Fresh}}
			if step.Cell > 0 {
				series.Expectations = []record.Expectation{{Metric: "holder_changes", AtMost: new(0.0)}}
			}
			i, trials = len(trials), append(trials, judge.Cell{Series: series})
			if q.Spent += 6 * time.Second; !step.Fresh && step.Cell == 0 {
				q.Spent += 6 * time.Second
			}
		}
		if w.down != nil && w.down(picks) {
			trials[i].Series.Candidate.Down = "the install did not come up"
			continue
		}
		n := len(trials[i].Runs)
		r := rand.New(rand.NewPCG(w.seed, uint64(i*1000+n)))
		took := time.Duration((1 + w.slowness) * float64(q.Options[step.Option].Cells[step.Cell].Run))
		run := judge.Run{Record: &record.Run{Holder: "worker", RestWait: took * 9 / 10}, Warmup: n < warmups, Metrics: map[string]judge.Value{
			"outage": {Number: w.outage(picks, r)}, "holder_changes": {Number: w.changes(picks, r)},
		}}
		if w.void != nil && w.void(picks) {
			run.Void = "the lab was not at rest"
		}
		q.Spent += took
		trials[i] = judge.Judge(trials[i].Series, append(trials[i].Runs, run))
	}
	return trials, course
}

const endless = 100_000

func (w world) result(q *record.Tune) Result {
	trials, _ := w.play(q, nil, endless)
	return Judge(&record.Series{Tune: q}, trials)
}
