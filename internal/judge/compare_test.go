package judge

import (
	"slices"
	"testing"

	"vlab/internal/record"
)

func TestCompare(t *testing.T) {
	for name, test := range map[string]struct {
		a, b   []Run
		want   Finding
		reason string
	}{
		"higher":               {outages(1, 2, 3, 4), outages(5, 6, 7, 8), Higher, ""},
		"lower":                {outages(5, 6, 7, 8), outages(1, 2, 3, 4), Lower, ""},
		"they touch":           {outages(1, 2, 3, 4), outages(4, 6, 7, 8), NoDifference, ""},
		"all alike":            {outages(0, 0, 0, 0), outages(0, 0, 0, 0), NoDifference, ""},
		"far apart, but few":   {outages(1, 2, 3), outages(50, 60, 70), TooFewRuns, "3 against 3 cannot tell, and it takes 4 of each"},
		"warm-ups do not help": {slices.Concat(warmup(1), void(), outages(1, 2, 3)), outages(5, 6, 7, 8), TooFewRuns, "3 against 4 cannot tell, and it takes 4 of each"},
		"B never recovered":    {outages(5, 6, 7, 8), outages(1, 2, 3, 4, never), Incomparable, "B lacks it in 1 of 5 runs"},
		"A never recovered":    {outages(never), outages(1, 2, 3, 4), Incomparable, "A lacks it in 1 of 1 run"},
	} {
		t.Run(name, func(t *testing.T) {
			metrics := Compare(Cell{Series: &record.Series{}, Runs: test.a}, Cell{Series: &record.Series{}, Runs: test.b}).Metrics
			if len(metrics) != 1 {
				t.Fatalf("%d metrics", len(metrics))
			}
			if d := metrics[0]; d.Finding != test.want || d.Reason != test.reason || (d.Interval == nil) != (test.reason != "") {
				t.Errorf("got %s (%q), interval %v", d.Finding, d.Reason, d.Interval)
			}
		})
	}
}

func TestInputChanges(t *testing.T) {
	a := Cell{Series: &record.Series{Inputs: record.Inputs{
		`cell.x["a"]`:   {"clients.count": "3"},
		`cluster.c[0]`:  {"id": "1", "workers": "2"},
		`kube_vip.v[0]`: {"id": "2", "lease_duration": "15s"},
		`manifest.app`:  {"id": "3"},
	}}}
	b := Cell{Series: &record.Series{Inputs: record.Inputs{
		`cell.x["b"]`:   {"clients.count": "3", "seed": "7"},
		`cluster.c[1]`:  {"id": "4", "workers": "2"},
		`kube_vip.v[1]`: {"id": "5", "lease_duration": "5s"},
	}}}
	want := []InputChange{{`cell.x["b"].seed`, "", "7"}, {"kube_vip.v[1].lease_duration", "15s", "5s"}, {"manifest.app", "present", ""}}
	if got := inputChanges(a, b); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
