package stats

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// Tables of the two-sided Mann-Whitney test at 5% give the largest U that rejects, or none.
func TestCriticalValues(t *testing.T) {
	const none = -1
	for _, test := range []struct{ n, m, u int }{
		{0, 9, none}, {1, 20, none}, {3, 3, none}, {3, 4, none}, {2, 7, none}, {2, 8, 0}, {3, 5, 0},
		{4, 4, 0}, {5, 5, 2}, {6, 6, 5}, {10, 10, 23}, {8, 15, 29}, {20, 20, 127},
	} {
		if got := rejected(test.n, test.m) - 1; got != test.u {
			t.Errorf("%d against %d: U = %d, want %d", test.n, test.m, got, test.u)
		}
	}
}

func draw(n int, value func() float64) []float64 {
	sample := make([]float64, n)
	for i := range sample {
		sample[i] = value()
	}
	return sample
}

func TestDifferenceAgreesWithListingThem(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 100 {
		value := func() float64 { return math.Round(r.NormFloat64()*30) / 10 }
		a, b := draw(1+r.IntN(8), value), draw(1+r.IntN(8), value)
		slices.Sort(a)
		slices.Sort(b)
		var all []float64
		for _, from := range a {
			for _, to := range b {
				all = append(all, to-from)
			}
		}
		slices.Sort(all)
		for i, want := range all {
			if got := difference(a, b, i+1); got != want {
				t.Fatalf("difference %d of %v and %v is %v, want %v", i+1, a, b, got, want)
			}
		}
	}
}

func TestCoverage(t *testing.T) {
	const trials, shift = 2000, 2
	// Three standard errors of the simulation.
	slack := 3 * math.Sqrt(Confidence*(1-Confidence)/trials)
	r := rand.New(rand.NewPCG(2, 2))
	for _, population := range []struct {
		name  string
		value func() float64
		tied  bool
	}{
		{"even", func() float64 { return 13 + 10*r.Float64() }, false},
		{"skewed", func() float64 { return math.Exp(r.NormFloat64()) }, false},
		{"two humps", func() float64 { return r.NormFloat64() + float64(10*r.IntN(2)) }, false},
		{"counts", func() float64 { return float64(r.IntN(4)) }, true},
	} {
		for _, size := range [][2]int{{4, 4}, {6, 6}, {5, 14}, {60, 60}} {
			covered := 0
			for range trials {
				a, b := draw(size[0], population.value), draw(size[1], func() float64 { return population.value() + shift })
				interval, ok := Shift(a, b)
				if !ok || !interval.Contains(Median(b)-Median(a)) {
					t.Fatalf("%v and %v give %v, %v", a, b, interval, ok)
				}
				if interval.Contains(shift) {
					covered++
				}
			}
			// An interval that always covers would be as useless as one that does too seldom.
			coverage := float64(covered) / trials
			t.Logf("%s, %v: %.1f%%", population.name, size, 100*coverage)
			if coverage < Confidence-slack || coverage > 0.99 && !population.tied {
				t.Errorf("%s, %v: the interval covers in %.1f%% of trials", population.name, size, 100*coverage)
			}
		}
	}
}

// Other timers change the spread along with the median, which the method does not assume.
func TestCoverageWithUnequalSpread(t *testing.T) {
	const trials = 4000
	r := rand.New(rand.NewPCG(3, 3))
	covered := 0
	for range trials {
		a := draw(6, func() float64 { return 17 + 2*r.NormFloat64() })
		b := draw(6, func() float64 { return 6 + 0.5*r.NormFloat64() })
		if interval, _ := Shift(a, b); interval.Contains(6 - 17) {
			covered++
		}
	}
	coverage := float64(covered) / trials
	t.Logf("%.1f%%", 100*coverage)
	if coverage < 0.93 {
		t.Errorf("the interval covers in %.1f%% of trials", 100*coverage)
	}
}

// Tables of the sign test give the ranks of the interval's ends.
func TestMedianIntervalRanks(t *testing.T) {
	for n, rank := range map[int]float64{0: 0, 1: 0, FewestForMedian - 1: 0, FewestForMedian: 1, 8: 1, 9: 2, 12: 3, 20: 6, 100: 40, 1000: 469} {
		next := float64(n + 1)
		got, ok := MedianInterval(draw(n, func() float64 { next--; return next }))
		if ok != (rank > 0) || ok && got != (Interval{rank, float64(n+1) - rank}) {
			t.Errorf("%d values: %v, %v, want rank %v", n, got, ok, rank)
		}
	}
}

func TestMedianCoverage(t *testing.T) {
	const trials = 10_000
	r := rand.New(rand.NewPCG(4, 4))
	for _, population := range []struct {
		name   string
		value  func() float64
		median float64
		tied   bool
	}{
		{"even", func() float64 { return 13 + 10*r.Float64() }, 18, false},
		{"skewed", func() float64 { return math.Exp(r.NormFloat64()) }, 1, false},
		{"two humps", func() float64 { return r.NormFloat64() + float64(10*r.IntN(2)) }, 5, false},
		{"heavy tails", func() float64 { return r.NormFloat64() / r.NormFloat64() }, 0, false},
		{"counts", func() float64 { return float64(r.IntN(5)) }, 2, true},
	} {
		for _, n := range []int{6, 7, 9, 12, 20, 50} {
			covered := 0
			for range trials {
				if interval, _ := MedianInterval(draw(n, population.value)); interval.Contains(population.median) {
					covered++
				}
			}
			coverage := float64(covered) / trials
			t.Logf("%s, %d: %.1f%%", population.name, n, 100*coverage)
			if coverage < Confidence || coverage > 0.99 && !population.tied {
				t.Errorf("%s, %d: the interval covers in %.1f%% of trials", population.name, n, 100*coverage)
			}
		}
	}
}

func TestShiftToValuesThatNeverCame(t *testing.T) {
	inf := math.Inf(1)
	for _, test := range []struct {
		b    []float64
		want Interval
	}{
		{[]float64{5, 6, 7, inf}, Interval{1, inf}},
		{[]float64{inf, inf, inf, inf}, Interval{inf, inf}},
		{[]float64{5, 5, 5, 5, 5, 5, 5, 5, 5, 5, inf}, Interval{1, 4}},
	} {
		if got, ok := Shift([]float64{1, 2, 3, 4}, test.b); !ok || got != test.want {
			t.Errorf("to %v: %v, want %v", test.b, got, test.want)
		}
	}
}

func TestPValue(t *testing.T) {
	for _, test := range []struct {
		a, b []float64
		want float64
	}{
		{[]float64{1, 2, 3}, []float64{4, 5, 6}, 2.0 / 20},
		{[]float64{5, 6, 7, 8}, []float64{1, 2, 3, 4}, 2.0 / 70},
		{[]float64{1, 2, 3, 4}, []float64{4, 6, 7, 8}, 4.0 / 70},
		{[]float64{0, 0, 0}, []float64{0, 0, 0}, 1},
		{nil, []float64{1}, 1},
	} {
		if got := PValue(test.a, test.b); math.Abs(got-test.want) > 1e-9 {
			t.Errorf("%v against %v: %v, want %v", test.a, test.b, got, test.want)
		}
	}
}
