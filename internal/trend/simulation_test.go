package trend

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"vlab/internal/judge"
	"vlab/internal/record"
)

var histories = flag.Int("histories", 100, "how many histories each simulation draws")

// simulated are the main metrics of a VIP's cell that are times.
var simulated = []string{"takeover", "arp_move", "outage", "unclaimed", "double_claim", "endpoint_removal"}

// world draws the builds of one cell. Each metric of a run is 6 s, plus noise with a standard deviation of 1 s,
// plus what the build's host adds. The metrics are independent, which is the worst case for false alarms.
type world struct {
	builds int
	// runs is by build. host is the standard deviation of what a host adds.
	runs func(build int) int
	host float64
	// skewed noise is log-normal, and never is the share of values that are lacking.
	skewed bool
	never  float64
	// outage is that much longer in the builds from first up to end.
	first, end int
	longer     float64
}

func always(runs int) func(int) int { return func(int) int { return runs } }

func (w world) draw(random *rand.Rand) Cell {
	c := Cell{Builds: slices.Repeat([]Build{{Series: &record.Series{}}}, w.builds)}
	for _, name := range simulated {
		m := Metric{Metric: judge.Metric{Name: name}, Samples: make([]Sample, w.builds)}
		for b := range m.Samples {
			level := 6 + w.host*random.NormFloat64()
			if name == "outage" && w.first <= b && b < w.end {
				level += w.longer
			}
			for range w.runs(b) {
				m.Samples[b] = append(m.Samples[b], level+w.noise(random))
			}
			slices.Sort(m.Samples[b])
		}
		c.Metrics = append(c.Metrics, m)
	}
	return c
}

func (w world) noise(random *rand.Rand) float64 {
	const logNormalDeviation = 2.16
	switch {
	case random.Float64() < w.never:
		return never
	case w.skewed:
		return math.Exp(random.NormFloat64()) / logNormalDeviation
	default:
		return random.NormFloat64()
	}
}

// draws is fewer for long histories, which cost more.
func (w world) draws() int { return *histories * 50 / max(w.builds, 50) }

// rates returns, for each question, the share of the world's histories of which it is true.
func (w world) rates(questions ...func(Cell) bool) []float64 {
	random, counts := rand.New(rand.NewPCG(1, uint64(w.builds))), make([]float64, len(questions))
	n, test := w.draws(), newTest()
	for range n {
		c := w.draw(random)
		c.findShifts(test)
		for i, question := range questions {
			if question(c) {
				counts[i]++
			}
		}
	}
	for i := range counts {
		counts[i] /= float64(n)
	}
	return counts
}

func has(wanted func(Shift) bool) func(Cell) bool {
	return func(c Cell) bool { return slices.ContainsFunc(c.Shifts, wanted) }
}

// margin is three standard errors of a rate.
func (w world) margin(rate float64) float64 { return 3 * math.Sqrt(rate*(1-rate)/float64(w.draws())) }

func TestFalseAlarms(t *testing.T) {
	for _, test := range []struct {
		name string
		world
	}{
		{"5 builds", world{builds: 5, runs: always(3), host: 0.5}},
		{"10 builds", world{builds: 10, runs: always(3), host: 0.5}},
		{"30 builds", world{builds: 30, runs: always(3), host: 0.5}},
		{"200 builds", world{builds: 200, runs: always(3), host: 0.5}},
		{"hosts that differ more than runs", world{builds: 30, runs: always(10), host: 3}},
		{"one skewed run", world{builds: 30, runs: always(1), skewed: true}},
		{"from 1 run to 10", world{builds: 30, runs: func(b int) int { return 1 + b/20*9 }, skewed: true}},
		{"from 1 run to 10, long ago", world{builds: 100, runs: func(b int) int { return 1 + min(b/10, 1)*9 }, host: 0.2}},
		{"from 10 runs to 1", world{builds: 30, runs: func(b int) int { return 10 - b/25*9 }, host: 0.2}},
		{"runs without a value", world{builds: 30, runs: always(3), host: 0.5, never: 0.1}},
	} {
		t.Run(test.name, func(t *testing.T) {
			got := test.rates(has(func(s Shift) bool { return s.Confirmed }), has(func(s Shift) bool { return !s.Confirmed }))
			t.Logf("confirmed in %.1f%%, unconfirmed in %.1f%%", 100*got[0], 100*got[1])
			if got[0] > falseAlarms+test.margin(falseAlarms) {
				t.Errorf("a shift is confirmed in %.1f%% of histories without one", 100*got[0])
			}
			if most := 0.15; got[1] > most+test.margin(most) {
				t.Errorf("%.1f%% of histories without a shift have an unconfirmed one", 100*got[1])
			}
		})
	}
}

func TestPower(t *testing.T) {
	for _, test := range []struct {
		name               string
		builds, first, end int
		longer             float64
		// confirmed and marked are the least rates.
		confirmed, marked float64
	}{
		{"1s in the last 15 of 30", 30, 15, 30, 1, 0.25, 0.25},
		{"2s in the last 15 of 30", 30, 15, 30, 2, 0.95, 0.95},
		{"1s in the last 100 of 200", 200, 100, 200, 1, 0.95, 0.95},
		{"4s in the last 5 of 10", 10, 5, 10, 4, 0.95, 0.95},
		{"4s in the last 4 of 30", 30, 26, 30, 4, 0.95, 0.95},
		{"4s in 6 of 50, then mended", 50, 20, 26, 4, 0.95, 0.95},
		{"4s in the last of 30", 30, 29, 30, 4, 0, 0.6},
		{"6s in the last of 30", 30, 29, 30, 6, 0, 0.95},
		{"6s in the last 2 of 30", 30, 28, 30, 6, 0, 0.95},
	} {
		t.Run(test.name, func(t *testing.T) {
			w := world{builds: test.builds, runs: always(3), host: 0.5, first: test.first, end: test.end, longer: test.longer}
			marks := func(s Shift) bool { return s.Moved(judge.Metric{Name: "outage"}) && s.Worse() }
			got := w.rates(has(func(s Shift) bool { return marks(s) && s.Confirmed }), has(marks),
				has(func(s Shift) bool { return marks(s) && s.Earliest <= w.first && w.first <= s.Latest }),
				has(func(s Shift) bool { return marks(s) && s.Earliest == w.first && w.first == s.Latest }))
			t.Logf("confirmed in %.1f%%, marked in %.1f%%, within the named builds in %.1f%%, that build alone in %.1f%%", 100*got[0], 100*got[1], 100*got[2], 100*got[3])
			if got[0] < test.confirmed-w.margin(test.confirmed) || got[1] < test.marked-w.margin(test.marked) {
				t.Errorf("confirmed in %.1f%% and marked in %.1f%%", 100*got[0], 100*got[1])
			}
			if placed := 0.8 * got[1]; got[2] < placed-w.margin(placed) {
				t.Errorf("marked in %.1f%%, but at the right builds only in %.1f%%", 100*got[1], 100*got[2])
			}
		})
	}
}
