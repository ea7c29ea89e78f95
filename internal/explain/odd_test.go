package explain

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"vlab/internal/agent"
	"vlab/internal/judge"
	"vlab/internal/record"
)

// withOutages returns a cell with a run for each, and nothing else on record.
func withOutages(band *record.Band, outages ...float64) judge.Cell {
	c := judge.Cell{Series: &record.Series{}}
	if band != nil {
		c.Series.Predictions = map[string]record.Band{"outage": *band}
	}
	for _, outage := range outages {
		c.Runs = append(c.Runs, judge.Run{Record: &record.Run{}, Metrics: map[string]judge.Value{"outage": {Number: outage}}})
	}
	return c
}

// oddTexts has those of all runs, each behind its run's number.
func oddTexts(c judge.Cell) (texts []string) {
	for i, own := range Oddities(c) {
		for _, odd := range own {
			texts = append(texts, fmt.Sprintf("%d: %s", i+1, odd.Text))
		}
	}
	return texts
}

func TestWhichRunsAreOdd(t *testing.T) {
	band, alike := &record.Band{Low: 4, High: 9.4}, slices.Repeat([]float64{5, 5.1}, 10)
	for name, c := range map[string]struct {
		cell judge.Cell
		want []string
	}{
		"at the edges of the tolerance": {withOutages(band, 3.9, 9.5), nil},
		"beyond them": {withOutages(band, 3.89, 9.51), []string{
			"1: outage is 3.89s, below its predicted 4s to 9.4s", "2: outage is 9.51s, above its predicted 4s to 9.4s",
		}},
		"far above":               {withOutages(nil, 5, 6, 30, 5.5, 7, 6.5), []string{"3: outage is 30s, far above the 5s to 7s of most other runs"}},
		"far below":               {withOutages(nil, 45, 0.2, 47, 50, 48), []string{"2: outage is 200ms, far below the 45s to 50s of most other runs"}},
		"above nothing":           {withOutages(nil, 0, 0, 0, 0, 0, 7.8), []string{"6: outage is 7.8s, far above the 0s of most other runs"}},
		"too few to tell":         {withOutages(nil, 5, 5, 5, 30), nil},
		"one more retransmission": {withOutages(nil, 3, 3, 3, 3, 3, 7), nil},
		"two values as predicted": {withOutages(&record.Band{Low: 4, High: 56}, 6.5, 6.6, 6.5, 6.9, 6.7, 48), nil},
		"rare, though predicted":  {withOutages(band, append(alike, 9)...), []string{"21: outage is 9s, far above the 5s to 5.1s of most other runs"}},
		"two that do not hide each other": {withOutages(nil, append(alike, 30, 31)...), []string{
			"21: outage is 30s, far above the 5s to 5.1s of most other runs", "22: outage is 31s, far above the 5s to 5.1s of most other runs",
		}},
	} {
		if got := oddTexts(c.cell); !slices.Equal(got, c.want) {
			t.Errorf("%s: %q", name, got)
		}
	}
}

func TestOnlyJudgedRunsAreOdd(t *testing.T) {
	c := withOutages(&record.Band{Low: 4, High: 9.4}, 30, 30, 30, 30)
	c.Runs[0].Warmup, c.Runs[1].Void = true, "the clients missed their schedule"
	c.Runs[2].Unrecovered, c.Runs[2].Metrics["outage"] = "it stayed down", judge.Value{Missing: "it stayed down"}
	c.Runs[3].Metrics["outage"] = judge.Value{Missing: "it was not measured"}
	if got := oddTexts(c); !slices.Equal(got, []string{"3: outage did not end, and its predicted band is 4s to 9.4s"}) {
		t.Errorf("the oddities are %q", got)
	}
}

func TestAMetricIsOddOnceForAllGroups(t *testing.T) {
	c := withOutages(&record.Band{High: 1}, 9)
	c.Runs[0].Record.Groups = []record.Group{{Name: "feed"}, {Name: "web"}, {Name: "dns"}}
	for name, outage := range map[string]float64{"feed.outage": 3, "web.outage": 9, "dns.outage": 1} {
		c.Runs[0].Metrics[name], c.Series.Predictions[name] = judge.Value{Number: outage}, record.Band{High: 1}
	}
	if got := oddTexts(c); !slices.Equal(got, []string{"1: web.outage is 9s, above its predicted 0s to 1s (odd for 1 more group too)"}) {
		t.Errorf("the oddities are %q", got)
	}
}

// The rule has no band to go by here, which is its worst case. Run with -v for the table in docs/measurements.md.
func TestFalseAlarms(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	either := func(chance, rare, usual float64) float64 {
		if random.Float64() < chance {
			return rare + 0.1*random.Float64()
		}
		return usual + 0.1*random.Float64()
	}
	for _, spread := range []struct {
		name string
		draw func() float64
		// most is the highest share of runs that may be marked.
		most float64
	}{
		{"even, 4 to 13 s", func() float64 { return 4 + 9*random.Float64() }, 0.001},
		{"even, 0 to 10 s", func() float64 { return 10 * random.Float64() }, 0.005},
		{"two timers, 4 to 12 s", func() float64 { return 4 + 5*random.Float64() + 3*random.Float64() }, 0.001},
		{"exponential, mean 2 s", func() float64 { return 2 * random.ExpFloat64() }, 0.02},
		{"6.3 or 12.7 s, evenly", func() float64 { return either(0.5, 12.7, 6.3) }, 0.001},
		{"6.3 or 12.7 s, 4 to 1", func() float64 { return either(0.2, 12.7, 6.3) }, 0.005},
		{"6.5 or 48 s, evenly", func() float64 { return either(0.5, 48, 6.5) }, 0.07},
	} {
		var row []string
		for _, n := range []int{3, 5, 6, 10, 20, 100} {
			const draws = 60_000
			marked := 0
			for range draws / n {
				values := make([]float64, n)
				for i := range values {
					values[i] = spread.draw()
				}
				slices.Sort(values)
				bulks := bulksOf(values)
				for _, x := range values {
					if slices.ContainsFunc(bulks, func(b bulk) bool { _, _, far := b.far(x); return far }) {
						marked++
					}
				}
			}
			rate := float64(marked) / draws
			if row = append(row, fmt.Sprintf("%d runs %.2f%%", n, 100*rate)); rate > spread.most {
				t.Errorf("%s: %.2f%% of %d runs are marked", spread.name, 100*rate, n)
			}
		}
		t.Logf("%s: %s", spread.name, strings.Join(row, ", "))
	}
}

type oddEvents []record.Event

func (all oddEvents) Events(_ *record.Run, see func(record.Event)) error {
	for _, e := range all {
		see(e)
	}
	return nil
}

// remeasured reads a real series. edit may change each run and its events first.
func remeasured(t testing.TB, dir record.Dir, edit func(i int, run *record.Run, events oddEvents) oddEvents) judge.Cell {
	t.Helper()
	series, err := dir.Series()
	if err != nil {
		t.Fatal(err)
	}
	stored, err := dir.Runs()
	if err != nil {
		t.Fatal(err)
	}
	runs := make([]judge.Run, len(stored))
	for i, run := range stored {
		var events oddEvents
		if err := dir.Events(run, func(e record.Event) { events = append(events, e) }); err != nil {
			t.Fatal(err)
		}
		if edit != nil {
			events = edit(i, run, events)
		}
		if runs[i], err = judge.Measure(run, events); err != nil {
			t.Fatal(err)
		}
	}
	return judge.Judge(series, runs)
}

func TestNoRealRunIsFarFromItsPeers(t *testing.T) {
	dirs, _ := filepath.Glob("../judge/testdata/real/*/series.json")
	if len(dirs) < 10 {
		t.Fatalf("the real series are %q", dirs)
	}
	for _, series := range dirs {
		var want []string
		if strings.Contains(series, "kube-vip-ipv6") {
			want = []string{"3: double_claim is 8.07s, above its predicted 3s to 7s"}
		}
		if got := oddTexts(remeasured(t, record.Dir(filepath.Dir(series)), nil)); !slices.Equal(got, want) {
			t.Errorf("%s: %q", series, got)
		}
	}
}

// In the fifth of these real runs, the outage is 10.16 s, and in the others at most 9.28 s.
const realARP = record.Dir("../judge/testdata/real/kube-vip-arp")

func TestEvidenceIsWhatOtherRunsLack(t *testing.T) {
	c := remeasured(t, realARP, func(i int, run *record.Run, events oddEvents) oddEvents {
		at := func(d time.Duration) agent.Time { return run.Marks.InPlace.Add(d) }
		for end := run.Marks.Start; end < run.Marks.End; end = end.Add(agent.CPUInterval) {
			cpu := agent.CPU{Over: agent.CPUInterval, Busy: 0.3}
			if i == 4 && end < at(12*time.Second) {
				cpu.Busy, cpu.Steal = 1, 0.4
			}
			events = append(events, record.Event{At: end, CPU: &cpu})
		}
		events = append(events, record.Event{At: at(time.Second), From: "west", Log: fmt.Sprintf("E0101 00:00:00.000000 1 a.go:1] no route to 192.0.2.%d", i)})
		if i != 4 {
			return events
		}
		run.Findings = []record.Finding{{Kind: record.Unsettled, Text: "a daemon was down"}}
		return append(events,
			record.Event{At: at(2 * time.Second), From: "east", Source: record.KubeProxy, Log: `I0101 00:00:00.000000 1 a.go:1] "SyncProxyRules complete" elapsed="1.5s"`},
			record.Event{At: at(3 * time.Second), From: "control-plane", Source: record.APIServer, Log: `E0101 00:00:00.000000 1 a.go:1] "Timeout"`},
			record.Event{At: at(-8 * time.Second), From: "east", Log: `E0101 00:00:00.000000 1 a.go:1] "Long before the outage"`},
			record.Event{At: at(13 * time.Second), From: "east", Log: `E0101 00:00:00.000000 1 a.go:1] "After the outage"`},
			record.Event{At: at(4 * time.Second), From: "kube-system/kube-proxy-x7k2p", Restarts: 1},
			record.Event{At: run.Marks.End, From: "west", Source: record.KubeProxy, LogGap: true, Log: "(no log: no file)"})
	})
	c.Series.Predictions = map[string]record.Band{"outage": {Low: 4, High: 9.4}}
	odd := Oddities(c)[4]
	if len(odd) != 1 || len(odd[0].Evidence) == 0 {
		t.Fatalf("the oddities are %+v", odd)
	}
	want := []string{
		`the stage "the election" took 2.91s, against 1s in the other runs`,
		"the host's CPUs were 100% busy during that stage, against 30% in the other runs",
		"a hypervisor stole 40% of the host's CPU time during that stage, against 0% in the other runs",
		"a restart in the pod kube-system/kube-proxy-x7k2p was reported at +4s",
		`kube-proxy on east logged an operation of 1.5s at +2s: "SyncProxyRules complete" elapsed="1.5s"`,
		`kube-apiserver on control-plane logged an error at +3s: "Timeout"`,
		"the log of kube-proxy on west is not whole (no log: no file)",
		"finding: a daemon was down",
	}
	if got := odd[0].Evidence; !slices.Equal(got, want) {
		t.Errorf("the evidence is:\n%s", strings.Join(got, "\n"))
	}
}

func TestEvidenceIsNotMadeUp(t *testing.T) {
	got := Oddities(withOutages(nil, 5, 5, 5, 5, 30))[4]
	if len(got) != 1 || !reflect.DeepEqual(got[0].Evidence, []string{NoEvidence}) {
		t.Errorf("the oddities are %+v", got)
	}
}

func BenchmarkOdditiesOfManyRuns(b *testing.B) {
	c := remeasured(b, realARP, nil)
	c.Runs = slices.Repeat(c.Runs, int(math.Ceil(10_000/float64(len(c.Runs)))))
	c.Series.Predictions["outage"] = record.Band{Low: 4, High: 8} // half are odd
	for b.Loop() {
		Oddities(c)
	}
}
