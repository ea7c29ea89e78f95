package trend

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	moremath "github.com/aclements/go-moremath/stats"

	"vlab/internal/judge"
	"vlab/internal/record"
	"vlab/schema"
)

func TestPValuesAreThoseOfMannWhitney(t *testing.T) {
	for _, size := range [][2]int{{1, 1}, {1, 9}, {3, 4}, {5, 5}, {7, 30}, {25, 25}, {4, 196}} {
		k, m := size[0], size[1]
		for u := 0; u <= k*m/2; u += 1 + k*m/20 {
			want := min(2*moremath.UDist{N1: k, N2: m}.CDF(float64(u)), 1)
			if got := newTest().p(k+m, m, float64(u)); math.Abs(got/want-1) > 1e-6 {
				t.Errorf("%d against %d, U = %d: got %g, want %g", k, m, u, got, want)
			}
		}
	}
	// The normal distribution takes over here, and must not make a far tail look rarer.
	for _, u := range []float64{0, 100, 180} {
		if got, exact := newTest().p(52, 26, u), 2*(moremath.UDist{N1: 26, N2: 26}).CDF(u); got < exact {
			t.Errorf("U = %g: got %g, below the exact %g", u, got, exact)
		}
	}
}

var never = math.Inf(1)

// seriesOf returns the series that the n-th build measured.
func seriesOf(n int, runs ...map[string]float64) judge.Cell {
	started := time.Date(2030, 1, 1+n, 0, 0, 0, 0, time.UTC)
	c := judge.Cell{Series: &record.Series{Address: schema.Addr{Type: "cell", Name: "x"}, ID: fmt.Sprint("s", n), Started: started}}
	for i, values := range runs {
		run := judge.Run{Metrics: map[string]judge.Value{}, Record: &record.Run{
			Name: fmt.Sprint("e1-", i), Started: started.Add(time.Duration(i) * time.Minute), Build: record.Build{Commit: fmt.Sprint("c", n)},
		}}
		for name, x := range values {
			if run.Metrics[name] = (judge.Value{Number: x}); x == never {
				run.Metrics[name] = judge.Value{Missing: "not recovered"}
			}
		}
		c.Runs = append(c.Runs, run)
	}
	return c
}

// stretch is some builds whose runs have these values, and a little noise.
type stretch struct {
	builds int
	runs   []float64
}

func at(builds int, runs ...float64) stretch { return stretch{builds, runs} }

func history(metric string, stretches ...stretch) (cells []judge.Cell) {
	for _, s := range stretches {
		for range s.builds {
			var runs []map[string]float64
			for _, x := range s.runs {
				if m, _ := judge.Lookup(metric); m.Unit == judge.Seconds {
					x += float64(len(cells)*7%11) / 1000
				}
				runs = append(runs, map[string]float64{"outage": 1, metric: x})
			}
			cells = append(cells, seriesOf(len(cells), runs...))
		}
	}
	return cells
}

func describe(c Cell) string {
	var parts []string
	for _, s := range c.Shifts {
		text := fmt.Sprintf("%d: %.0f to %.0f", s.Build, s.Moves[0].Before.Median(), s.Moves[0].After.Median())
		if s.Worse() {
			text += " worse"
		}
		if s.Earliest != s.Latest {
			text += fmt.Sprintf(" within %d-%d", s.Earliest, s.Latest)
		}
		if !s.Confirmed {
			text += fmt.Sprintf(" needs %d", s.More)
		}
		parts = append(parts, text)
	}
	if c.Needed > 0 {
		parts = append(parts, fmt.Sprintf("takes %d builds", c.Needed))
	}
	return strings.Join(parts, "; ")
}

func TestShifts(t *testing.T) {
	for _, test := range []struct {
		name, metric string
		stretches    []stretch
		want         string
	}{
		{"one build", "outage", []stretch{at(1, 5)}, "takes 8 builds"},
		{"two builds, however many runs", "outage", []stretch{at(1, 5, 5, 5, 5, 5, 5), at(1, 9, 9, 9, 9, 9, 9)}, "takes 8 builds"},
		{"steady", "outage", []stretch{at(30, 5, 6, 7)}, ""},
		{"a step", "outage", []stretch{at(10, 5), at(10, 9)}, "10: 5 to 9 worse"},
		{"within the tolerance", "outage", []stretch{at(20, 5), at(20, 5.08)}, ""},
		{"just past it", "outage", []stretch{at(20, 5), at(20, 5.12)}, "20: 5 to 5 worse"},
		{"a small step does not hide a real one", "outage", []stretch{at(20, 5), at(20, 5.05), at(6, 9)}, "40: 5 to 9 worse"},
		{"stairs", "outage", []stretch{at(10, 9), at(10, 7), at(10, 5)}, "10: 9 to 7; 20: 7 to 5"},
		{"mended", "outage", []stretch{at(100, 5), at(5, 9), at(95, 5)}, "100: 5 to 9 worse; 105: 9 to 5"},
		{"mended just now", "outage", []stretch{at(20, 5), at(8, 9), at(1, 5)}, "20: 5 to 9 worse; 28: 9 to 5 needs 3"},
		{"one bad host", "outage", []stretch{at(15, 5), at(1, 50), at(15, 5)}, ""},
		{"the newest build", "outage", []stretch{at(20, 5), at(1, 9)}, "20: 5 to 9 worse needs 2"},
		{"as many more as it said", "outage", []stretch{at(20, 5), at(3, 9)}, "20: 5 to 9 worse"},
		{"a short history", "outage", []stretch{at(3, 5), at(3, 9)}, "3: 5 to 9 worse needs 7; takes 8 builds"},
		{"never recovered", "outage", []stretch{at(10, 5), at(10, never)}, "10: 5 to +Inf worse"},
		{"recovers at last", "outage", []stretch{at(10, never), at(1, 5)}, "10: +Inf to 5 needs 2"},
		{"some runs never recover", "outage", []stretch{at(10, 5, 5, 5), at(10, 5, 5, never)}, "10: 5 to 5 worse"},
		{"a first run that never recovers", "outage", []stretch{at(20, 5, 5, 5), at(1, 5, 5, never)}, "20: 5 to 5 worse needs 2"},
		{"a metric that stops applying", "endpoint_removal", []stretch{at(10, 5), at(10, never)}, ""},
		{"a few more failures", "failures", []stretch{at(10, 300), at(10, 304)}, ""},
		{"many more failures", "failures", []stretch{at(10, 300), at(10, 306)}, "10: 300 to 306 worse"},
		{"the first failures", "failures", []stretch{at(10, 0), at(10, 1)}, "10: 0 to 1 worse"},
	} {
		cells := history(test.metric, test.stretches...)
		for _, c := range cells {
			c.Series.Inputs, c.Runs[0].Record.Clients = record.Inputs{"cell.x": {"clients.every": "20ms"}}, []string{"client1"}
		}
		if got := describe(Of(cells)[0]); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestVoidBuildsAreGaps(t *testing.T) {
	cells := history("outage", at(10, 5), at(1, 50), at(10, 9))
	cells[10].Runs[0].Void = "the lab was not at rest"
	c := Of(cells)[0]
	if len(c.Shifts) != 1 || c.Shifts[0].Build != 11 || c.Shifts[0].Previous != 9 || len(c.Metrics[0].Samples[10]) != 0 {
		t.Errorf("got %+v", c.Shifts)
	}
	if last := Of(cells[:11])[0].Verdict(); last != judge.Inconclusive || c.Verdict() != judge.Measured {
		t.Errorf("the history is %s with the void build last, and %s with it in the middle", last, c.Verdict())
	}
}

func TestAShiftNamesWhatChanged(t *testing.T) {
	cells := history("outage", at(10, 5), at(10, 9))
	for i, c := range cells {
		lease, tag, content := "5s", "vip:1", "aa"
		if i >= 10 {
			lease, tag, content = "15s", "vip:2", "bb"
		}
		c.Series.Images = []record.Image{{Role: "vip", Source: tag, Content: content}, {Role: "web", Source: "web:latest", Content: content + "0"}, {Role: "node", Source: "node:1"}}
		c.Series.Inputs = record.Inputs{"kube_vip.lb": {"id": fmt.Sprint(i), "lease_duration": lease, "image": `"` + tag + `"`, "content": content}}
		c.Series.Inputs["cell.x"] = map[string]string{`clients.headers["Authorization"]`: `"Bearer ` + content + `"`}
	}
	want := []Change{
		{"vip", true, "vip:1", "vip:2"}, {"web", true, "web:latest (aa0)", "web:latest (bb0)"},
		{`cell.x.clients.headers["Authorization"]`, false, "(not shown)", "(not shown)"}, {"kube_vip.lb.lease_duration", false, "5s", "15s"},
	}
	if got := Of(cells)[0].Shifts[0].Changes; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestBuilds(t *testing.T) {
	cells := history("outage", at(5, 5, 6))
	// The second build continued the first one's series, and two copies of that series have its runs.
	cells[0].Runs, cells[1].Series = append(cells[0].Runs, cells[1].Runs...), cells[0].Series
	// The last build repeats the commit of the third.
	for _, run := range cells[4].Runs {
		run.Record.Build.Commit = "c2"
	}
	var got []string
	for _, b := range Of(cells)[0].Builds {
		got = append(got, fmt.Sprint(b.Series.ID, " ", b.Commit, " ", len(b.Runs)))
	}
	if want := []string{"s0 c0 2", "s0 c1 2", "s2 c2 2", "s3 c3 2", "s4 c2 2"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
