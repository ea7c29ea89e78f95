package tune

import (
	"math"
	"slices"
	"testing"
	"time"

	"vlab/internal/record"
)

func TestRank(t *testing.T) {
	q := &record.Tune{Metric: "outage", Cells: make([]record.TunedCell, 1), Vary: []record.Axis{
		{Key: "t", Values: []string{"1s", "2s", "3s", "4s", "5s", "6s", "7s"}},
	}}
	option := func(n int, median float64, ridesOut time.Duration, breaks string) record.Option {
		return record.Option{Picks: []int{n - 1}, Predicted: &record.Band{High: 2 * median}, RidesOut: ridesOut, Breaks: breaks}
	}
	Rank(q, []record.Option{
		{Picks: []int{6}}, option(1, 1, 1, "no"), option(2, 5, 3, ""), option(3, 5, 2, ""), option(4, 5, 2, ""), option(5, 6, 3, ""), option(6, 7, 4, ""),
	})
	titles := func(all []Candidate) (titles []string) {
		for _, c := range all {
			titles = append(titles, c.Title)
		}
		return titles
	}
	r := RankingOf(q)
	if got, want := titles(r.Candidates), []string{"t=2s", "t=4s", "t=3s", "t=5s", "t=6s", "t=7s"}; !slices.Equal(got, want) {
		t.Errorf("the ranking is %q, want %q", got, want)
	}
	if got, want := titles(r.Front), []string{"t=1s", "t=2s", "t=6s"}; !slices.Equal(got, want) || r.Front[0].Fate != RuledOut {
		t.Errorf("the front is %q, want %q", got, want)
	}
	if !slices.Equal(r.RuledOut, []record.Dropped{{Count: 1, Reason: "no"}}) {
		t.Errorf("it ruled out %v", r.RuledOut)
	}
}

func TestCombinationsDoNotOverflow(t *testing.T) {
	if n := Combinations(slices.Repeat([]record.Axis{{Values: make([]string, 4)}}, 40)); n != math.MaxInt {
		t.Errorf("got %d", n)
	}
}

func TestForesee(t *testing.T) {
	p := Prediction{Bands: map[string]record.Band{"outage": {Low: 4, High: 9}, "unclaimed": {Low: 4, High: 7}}, Harms: []string{"holder_changes"}}
	stalled := Prediction{Harms: []string{"unclaimed"}}
	for name, test := range map[string]struct {
		Prediction
		record.Expectation
		broken string
		doubt  bool
	}{
		"inside":                    {p, record.Expectation{Metric: "outage", AtMost: new(9.0)}, "", false},
		"straddled":                 {p, record.Expectation{Metric: "outage", AtMost: new(8.0)}, "", true},
		"within the tolerance":      {p, record.Expectation{Metric: "outage", AtMost: new(3.95)}, "", true},
		"above":                     {p, record.Expectation{Metric: "outage", AtMost: new(3.0)}, "outage", false},
		"below":                     {p, record.Expectation{Metric: "outage", AtLeast: new(10.0)}, "outage", false},
		"as predicted":              {p, record.Expectation{Metric: "outage", AsPredicted: true}, "", true},
		"as predicted without band": {p, record.Expectation{Metric: "takeover", AsPredicted: true}, "takeover", false},
		"no band":                   {p, record.Expectation{Metric: "takeover", AtMost: new(0.0)}, "", true},
		"harmed":                    {p, record.Expectation{Metric: "holder_changes", AtMost: new(0.0)}, "holder_changes", false},
		"harm is allowed":           {p, record.Expectation{Metric: "holder_changes", AtMost: new(1.0)}, "", true},
		"harm may spare the median": {p, record.Expectation{Metric: "holder_changes", AtMost: new(0.0), OfMedian: true}, "", true},
		"implied":                   {stalled, record.Expectation{Metric: "outage", AtMost: new(0.0)}, "unclaimed", false},
	} {
		broken, doubt := Foresee([]record.Expectation{test.Expectation}, test.Prediction)
		if broken == nil {
			broken = new(record.Expectation)
		}
		if broken.Metric != test.broken || doubt != test.doubt {
			t.Errorf("%s: it breaks %q, and doubt is %t", name, broken.Metric, doubt)
		}
	}
}

func TestPaste(t *testing.T) {
	q := &record.Tune{On: address("kube_vip.lb"), Vary: []record.Axis{
		{Key: "bgp.bfd", Values: []string{"300ms"}, Blocks: 1},
		{Key: "bgp.hold_time", Values: []string{"9s"}, Blocks: 1},
		{Key: "env.a.b", Values: []string{"${x} \"y\"\n"}},
		{Key: "env.c", Values: []string{"1"}},
		{Key: "lease_duration", Values: []string{"7s"}},
		{Key: "var.interval", Values: []string{"0.5"}},
		{Key: "var.peers", Values: []string{`["a", "b"]`}, Expression: true},
	}}
	want := []Snippet{{"kube_vip.lb", `env = {
  "a.b" = "$${x} \"y\"\n"
  "c"   = "1"
}
lease_duration = "7s"
bgp {
  bfd       = "300ms"
  hold_time = "9s"
}
`}, {"a var file", `interval = "0.5"
peers    = ["a", "b"]
`}}
	if got := paste(q, make([]int, len(q.Vary))); !slices.Equal(got, want) {
		t.Errorf("got %s", got)
	}
	if block, entry := InputPath(q.Vary[0]), InputPath(q.Vary[2]); block != "bgp.bfd" || entry != `env["a.b"]` {
		t.Errorf("the inputs are %s and %s", block, entry)
	}
}
