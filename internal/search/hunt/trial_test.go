package hunt

import (
	"slices"
	"testing"

	"vlab/internal/agent"
	"vlab/internal/judge"
	"vlab/internal/record"
)

type events []record.Event

func (all events) Events(_ *record.Run, see func(record.Event)) error {
	for _, e := range all {
		see(e)
	}
	return nil
}

func trialOf(t *testing.T, run judge.Run, seen events) Trial {
	t.Helper()
	trial, err := TrialOf(judge.Cell{Series: &record.Series{Scenario: &record.Scenario{}}, Runs: []judge.Run{run}}, seen)
	if err != nil {
		t.Fatal(err)
	}
	return trial
}

func TestWhatIsAViolation(t *testing.T) {
	const down = "not recovered after 40 s"
	for name, c := range map[string]struct {
		run     judge.Run
		finding record.Finding
		kind    string
		void    bool
	}{
		"sound":                     {},
		"down":                      {run: judge.Run{Unrecovered: down}, kind: NotRecovered},
		"down with an address left": {run: judge.Run{Unrecovered: down}, finding: record.Finding{Kind: record.LeftoverAddress, Text: "after the heal, it was left"}, kind: "leftover_address"},
		"one of two standbys hangs": {finding: record.Finding{Kind: record.NotCompeting}, kind: "not_competing"},
		"it hangs in a void run":    {run: judge.Run{Void: "late"}, finding: record.Finding{Kind: record.NotCompeting}, kind: "not_competing"},
		"void":                      {run: judge.Run{Void: "late"}, void: true},
		"no standby has a replica":  {finding: record.Finding{Kind: record.NoStandby, Fatal: true}, void: true},
		"no standby was tested":     {finding: record.Finding{Kind: record.Untested, Text: "it is not ready"}, void: true},
		"a split brain in a fault":  {finding: record.Finding{Kind: record.SplitBrain}},
	} {
		c.run.Findings = []record.Finding{c.finding}
		c.run.Record = &record.Run{Findings: c.run.Findings}
		trial, kind := trialOf(t, c.run, nil), ""
		if trial.Violation != nil {
			kind = trial.Violation.Kind
		}
		if kind != c.kind || (trial.Void != "") != c.void {
			t.Errorf("%s: the violation is %q, and the run is void: %q", name, kind, trial.Void)
		}
	}
}

func TestSymptomsLeaveOutNodesAndFigures(t *testing.T) {
	symptom := func(text string) string { return Violation{NotRecovered, text}.symptom() }
	two := symptom(`not recovered after 40 s: the address is on "worker" and "worker2"`)
	if two != symptom(`not recovered after 102 s: the address is on "worker", "worker2" and "worker3"`) || two == symptom("not recovered after 40 s: nobody holds the Lease") {
		t.Errorf("the symptom is %s", two)
	}
}

func TestStatesLeaveOutNodesAndTimes(t *testing.T) {
	states := func(successor string, at agent.Time, logged string, released bool) []string {
		run := &record.Run{Holder: "worker3", Marks: record.Marks{Inject: 10}, Injections: []record.Injection{{}}}
		return trialOf(t, judge.Run{Record: run}, events{
			{At: 1, Lease: new("worker3")}, {At: 1, From: "worker3", Claim: &agent.Claim{Present: true}},
			{At: at + 2, From: successor, Claim: &agent.Claim{Present: true}},
			{At: at, From: "worker3", Claim: &agent.Claim{Present: !released}}, {At: at + 1, Lease: &successor},
			{At: at, From: successor, Log: logged},
		}).States
	}
	first := states("worker", 20, "2027/01/01 10:00:01 INFO new leader id=vlab-1a2b-worker", true)
	if other := states("worker2", 70, "2027/01/01 11:22:33 INFO new leader id=vlab-1a2b-worker2", true); len(first) != 4 || !slices.Equal(first, other) {
		t.Errorf("the same failover has the states %q and %q", first, other)
	}
	if slices.Equal(first, states("worker", 20, "2027/01/01 10:00:01 INFO new leader id=vlab-1a2b-worker", false)) ||
		slices.Equal(first, states("worker", 20, "2027/01/01 10:00:01 ERROR lost the Lease", true)) {
		t.Error("a double claim or another message is no new state")
	}
}

func TestALeftoverHidesNoFailedStandby(t *testing.T) {
	run := &record.Run{Findings: []record.Finding{{Kind: record.LeftoverAddress}, {Kind: record.NotCompeting}}}
	if v := trialOf(t, judge.Run{Record: run}, nil).Violation; v.Kind != "not_competing" {
		t.Errorf("got %+v", v)
	}
}
