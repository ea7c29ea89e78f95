package judge

import (
	"math"
	"slices"
	"testing"

	"vlab/internal/record"
)

// judgeReal reads runs of MetalLB v0.16.1, kube-vip v1.2.3, keepalived or BIRD, less their logs and Kubernetes' events.
func judgeReal(t *testing.T, name string) Cell {
	t.Helper()
	dir := record.Dir("testdata/real/" + name)
	series, err := dir.Series()
	if err != nil {
		t.Fatal(err)
	}
	stored, err := dir.Runs()
	if err != nil {
		t.Fatal(err)
	}
	var runs []Run
	for _, run := range stored {
		runs = append(runs, measure(t, run, dir))
	}
	return Judge(series, runs)
}

func kindsOf(run Run) (kinds []record.FindingKind) {
	for _, f := range run.Findings {
		kinds = append(kinds, f.Kind)
	}
	return kinds
}

// The outages come from a capture of the client's packets, and not from the records.
func TestRealLossesOfANode(t *testing.T) {
	for name, captured := range map[string][]float64{
		"metallb-l2":    {5.020, 5.300, 5.460, 5.220, 5.859, 5.400},
		"metallb-ipv6":  {6.119, 5.920, 6.100, 5.180, 5.741, 6.302},
		"metallb-bgp":   {2.280, 2.660, 1.979, 2.419, 2.742, 2.100},
		"kube-vip-arp":  {9.280, 6.739, 7.700, 5.840, 10.161, 8.940},
		"kube-vip-ipv6": {10.180, 11.160, 12.300, 10.140, 11.658, 13.459},
		"kube-vip-bgp":  {2.740, 1.900, 2.420, 2.860, 2.521, 2.400},
		"kube-vip-bfd":  {0.680, 0.720, 0.740, 0.741, 0.760, 0.562},
		"keepalived":    {2.620, 2.940, 3.221, 3.300, 3.500, 2.719},
		"bird":          {2.620, 2.839, 1.980, 2.860, 2.177, 2.240},
		"bird-bfd":      {0.838, 0.760, 0.800, 0.720, 0.740, 0.801},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cell := judgeReal(t, name)
			if cell.Judged() != len(captured) || len(cell.Expectations) < 2 {
				t.Fatalf("%d runs are valid, with the expectations %+v", cell.Judged(), cell.Expectations)
			}
			for _, e := range cell.Expectations {
				if e.Verdict != Holds {
					t.Errorf("%s %s: %s", e.Metric, e.Verdict, e.Reason)
				}
			}
			for i, run := range cell.Runs {
				if got := run.value("outage"); got.Missing != "" || math.Abs(got.Number-captured[i]) > 0.005 {
					t.Errorf("run %d: outage = %+v, and the packets show %v", i+1, got, captured[i])
				}
			}
		})
	}
}

func TestARealSplitBrain(t *testing.T) {
	cell := judgeReal(t, "metallb-split-brain")
	if cell.Verdict != Fails || cell.Judged() != 2 {
		t.Errorf("the verdict is %s, of %d runs", cell.Verdict, cell.Judged())
	}
	for i, run := range cell.Runs {
		if !slices.Contains(kindsOf(run), record.SplitBrain) || run.value("outage").Missing == "" || run.value("double_claim").Missing == "" {
			t.Errorf("run %d has the findings %+v and the metrics %+v", i+1, run.Findings, run.Metrics)
		}
	}
}
