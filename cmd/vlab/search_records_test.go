package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"vlab/internal/agent"
	"vlab/internal/judge"
	"vlab/internal/record"
	"vlab/internal/search/tune"
	"vlab/schema"
)

// oddValue is a setting's value that could end a fence, an element or a table's cell.
const oddValue = "```</pre><b>|]]>"

func address(text string) schema.Addr {
	addr, err := schema.ParseAddr(text)
	if err != nil {
		panic(err)
	}
	return addr
}

// newSearch returns the series of a search in a lab, and its folder.
func newSearch(lab, addr, id string) record.Stored {
	s := &record.Series{
		Address: address(addr), ID: id, Started: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), Environments: []schema.Addr{address("kube_vip.lb")},
	}
	return record.Stored{Series: s, Dir: record.DirOf(filepath.Join(lab, ".vlab/runs"), s.Address, id)}
}

func newTrial(search record.Stored, number int, cell schema.Addr, fault string) judge.Cell {
	dir := search.Dir.Trial(number)
	return judge.Cell{Dir: dir, Series: &record.Series{
		Address: cell, ID: search.ID + "-" + filepath.Base(string(dir)), Started: search.Started, Environments: search.Environments, Fault: fault, Runs: 1,
	}}
}

// addRun saves a trial with one more run, in which one client is down for some time.
func addRun(trial judge.Cell, down time.Duration, change func(*record.Run)) (judge.Cell, error) {
	run := groupedRun()
	run.Clients, run.Groups = []string{"client1"}, nil
	run.Name, run.Environment = fmt.Sprintf("e1-%03d", len(trial.Runs)+1), trial.Series.Environments[0]
	run.Started = trial.Series.Started.Add(time.Duration(len(trial.Runs)) * time.Minute)
	change(run)
	if err := trial.Dir.SaveSeries(trial.Series, nil); err != nil {
		return trial, err
	}
	events, err := trial.Dir.NewWriter(run, nil)
	if err != nil {
		return trial, err
	}
	for at := run.Marks.Start; at <= run.Marks.End; at = at.Add(100 * time.Millisecond) {
		r := agent.Request{Outcome: agent.OK, Took: time.Millisecond}
		if zero := run.Marks.InPlace; zero <= at && at < zero.Add(down) {
			r.Outcome = agent.Refused
		}
		events.Write(record.Event{At: at, From: "client1", Request: &r})
	}
	if err := errors.Join(events.Close(), trial.Dir.SaveRun(run, nil)); err != nil {
		return trial, err
	}
	measured, err := judge.Measure(run, trial.Dir)
	judged := judge.Judge(trial.Series, append(trial.Runs, measured))
	judged.Dir = trial.Dir
	return judged, err
}

// writeTune plays a tune of leases from 2s to 7s, for at most some runs. An outage lasts about as long as the lease, and only
// leases from least up keep the cell that stalls. The models rule out 2s.
func writeTune(lab string, least, mostRuns int) error {
	search := newSearch(lab, "tune.timers", "7e57000000000001")
	q := &record.Tune{
		On: address("kube_vip.lb"), Metric: "outage", Budget: time.Hour,
		Cells:    []record.TunedCell{{Address: address("cell.loss"), Runs: 6}, {Address: address("cell.stall"), Runs: 2}},
		Vary:     []record.Axis{{Key: "env.NOTE", Values: []string{oddValue}}, {Key: "lease_duration", Values: []string{"1s"}}},
		Invalid:  []record.Dropped{{Count: 1, Reason: "the lease is too short"}},
		RuledOut: []record.Dropped{{Count: 1, Reason: "it fails cell.stall"}},
	}
	for lease := 2; lease <= 7; lease++ {
		q.Vary[1].Values = append(q.Vary[1].Values, strconv.Itoa(lease)+"s")
		median := float64(lease)
		q.Front = append(q.Front, record.Option{
			Picks: []int{0, lease - 1}, Predicted: &record.Band{Low: median - 1, High: median + 1, Median: &median},
			RidesOut: time.Duration(lease-1) * time.Second, Cells: []record.Outlook{{Run: 20 * time.Second}, {Run: 10 * time.Second}},
		})
	}
	q.Front[0].Breaks, q.Options, search.Tune = "it fails cell.stall", slices.Clone(q.Front[1:]), q
	var trials []judge.Cell
	for step, ok := tune.Next(q, trials); ok && mostRuns > 0; step, ok = tune.Next(q, trials) {
		i := slices.IndexFunc(trials, func(trial judge.Cell) bool { return tune.StepOf(trial) == step })
		if i < 0 {
			i, trials = len(trials), append(trials, newTrial(search, len(trials)+1, q.Cells[step.Cell].Address, "link_down"))
			series := trials[i].Series
			series.Candidate = &record.Candidate{Option: step.Option, Cell: step.Cell, Fresh: step.Fresh, Settings: tune.Settings(q.Vary, q.Options[step.Option].Picks)}
			if series.Runs, _ = step.Runs(q); step.Cell == 1 {
				series.Expectations = []record.Expectation{{Metric: "outage", AtMost: new(0.0)}}
			}
		}
		lease := step.Option + 3
		down := time.Duration(lease)*time.Second + time.Duration(len(trials[i].Runs)-2)*100*time.Millisecond
		if step.Cell == 1 && lease >= least {
			down = 0
		}
		var err error
		if trials[i], err = addRun(trials[i], down, func(*record.Run) {}); err != nil {
			return err
		}
		q.Spent, mostRuns = q.Spent+15*time.Second, mostRuns-1
	}
	return search.Dir.SaveSeries(search.Series, nil)
}

// recordTune is [writeTune] for scripts: record-tune LAB LEAST RUNS.
func recordTune(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 3 {
		ts.Fatalf("usage: record-tune LAB LEAST RUNS")
	}
	least, leastErr := strconv.Atoi(args[1])
	runs, runsErr := strconv.Atoi(args[2])
	ts.Check(errors.Join(leastErr, runsErr))
	ts.Check(writeTune(ts.MkAbs(args[0]), least, runs))
}

// oddViolation is the text of a finding.
const oddViolation = "1. <i>east</i> @everyone stopped\x1b[2J competing"

// writeHunt saves the i-th of n shards of a hunt. Each letter of its course is a scenario that (h)olds or is (v)oid, or one with
// a (f)inding that happens again in two runs of three. A final dot ends the hunt.
func writeHunt(lab string, i, n int, course string) error {
	search := newSearch(lab, "hunt.lb", fmt.Sprintf("40e700000000000%d", i))
	search.Inputs = record.Inputs{"hunt.lb": {"seed": "1", "shard": fmt.Sprintf("%d/%d", i, n)}}
	search.Hunt = &record.Hunt{
		Seed: 1, MaxFaults: 2, Kinds: []string{"api_stall", "link_down", "pod_delete"}, Shard: i, Shards: n, Budget: 10 * time.Minute,
		Finished: strings.HasSuffix(course, "."), On: address("kube_vip.lb"), Clients: fmt.Sprintf("clients {\nheaders = { note = %q }\n}\n", oddValue),
	}
	var errs []error
	play := func(purpose record.Purpose, origin int, outcome rune, faults ...record.ScenarioFault) {
		trial := newTrial(search, len(errs)+1, search.Address, faults[0].Kind)
		trial.Series.Scenario = &record.Scenario{Purpose: purpose, Origin: origin, Faults: faults, Took: 30 * time.Second}
		_, err := addRun(trial, time.Second, func(run *record.Run) {
			switch outcome {
			case 'v':
				run.Void = "the lab was not at rest"
			case 'f':
				run.Findings = []record.Finding{{Kind: record.NotCompeting, Text: oddViolation, Fatal: true}}
			}
		})
		errs = append(errs, err)
	}
	cut := record.ScenarioFault{Kind: "link_down", Family: "isolation", Hold: 8 * time.Second}
	stall := record.ScenarioFault{Kind: "api_stall", Family: "api", Hold: 4 * time.Second, Start: record.Afterwards}
	for _, outcome := range strings.TrimSuffix(course, ".") {
		if outcome != 'f' {
			play(record.Explore, 0, outcome, cut)
			continue
		}
		play(record.Explore, 0, outcome, cut, stall)
		origin := len(errs)
		play(record.Repeat, origin, 'f', cut, stall)
		play(record.Confirm, origin, 'h', cut, stall)
		play(record.Confirm, origin, 'f', cut, stall)
	}
	return errors.Join(append(errs, search.Dir.SaveSeries(search.Series, nil))...)
}

// recordHunt is [writeHunt] for scripts: record-hunt LAB I/N COURSE.
func recordHunt(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 3 {
		ts.Fatalf("usage: record-hunt LAB I/N COURSE")
	}
	var share shard
	ts.Check(share.set(args[1]))
	ts.Check(writeHunt(ts.MkAbs(args[0]), share.index, share.of, args[2]))
}
