package trend

import (
	"math"
	"slices"
	"sort"

	"vlab/internal/stats"
)

// falseAlarms bounds the chance of any confirmed shift in a cell whose builds are alike. Its metrics share it.
const falseAlarms = 1 - stats.Confidence

// exactUpTo is the longest shorter side for which the distribution of U is counted. Beyond it the
// normal one stands in, whose far tails are heavier.
const exactUpTo = 25

// test tells how surprising the Mann-Whitney U of a stretch of builds against the other builds is.
type test struct {
	// tails has, by the number of builds, the shorter side's length and U, the two-sided p-value.
	tails map[int][][]float64
}

func newTest() *test { return &test{map[int][][]float64{}} }

// tailsOf counts the orders of n builds. Those with k on one side and U = u are the coefficient of q^u in
// the Gaussian binomial (n, k), which is (n, k-1) times (1 - q^(n-k+1)) / (1 - q^k).
func (t *test) tailsOf(n int) [][]float64 {
	if tails, ok := t.tails[n]; ok {
		return tails
	}
	longest := min(n/2, exactUpTo)
	counts, orders := make([]float64, longest*(n-longest)/2+1), 1.0
	counts[0] = 1
	tails := make([][]float64, longest+1)
	for k := 1; k <= longest; k++ {
		for u := len(counts) - 1; u >= n-k+1; u-- {
			counts[u] -= counts[u-(n-k+1)]
		}
		for u := k; u < len(counts); u++ {
			counts[u] += counts[u-k]
		}
		orders = orders * float64(n-k+1) / float64(k)
		sum := 0.0
		for _, count := range counts[:k*(n-k)/2+1] {
			sum += count
			tails[k] = append(tails[k], min(2*sum/orders, 1))
		}
	}
	t.tails[n] = tails
	return tails
}

// p returns the two-sided p-value of k builds among n, whose U is that far from the nearer end of its range.
func (t *test) p(n, k int, u float64) float64 {
	if k = min(k, n-k); k <= exactUpTo {
		tail := t.tailsOf(n)[k]
		return tail[min(int(math.Ceil(u)), len(tail)-1)]
	}
	pairs := float64(k * (n - k))
	return min(math.Erfc((pairs/2-u-0.5)/math.Sqrt(pairs*float64(n+1)/6)), 1)
}

// reach returns the chance that k builds among n have a p-value of at most p. Few builds have few
// orders, so that chance is often far below p, or zero.
func (t *test) reach(n, k int, p float64) float64 {
	if k = min(k, n-k); k > exactUpTo {
		return p
	}
	const rounding = 1 + 1e-9
	tail := t.tailsOf(n)[k]
	if above := sort.SearchFloat64s(tail, p*rounding); above > 0 {
		return tail[above-1]
	}
	return 0
}

// anywhere bounds the chance that some split of n builds reaches p, or that some stretch in their middle
// reaches p/n. There are about n times as many stretches as splits.
func (t *test) anywhere(n int, p float64) (chance float64) {
	for k := 1; k < n; k++ {
		chance += t.reach(n, k, p) + float64(n-1-k)*t.reach(n, k, p/float64(n))
	}
	return chance
}

// confirms reports whether a split would be confirmed if its two sides did not overlap.
func (t *test) confirms(before, after int, alpha float64) bool {
	n := before + after
	return before > 0 && t.anywhere(n, t.p(n, before, 0)) <= alpha
}

// fewest returns the first number of builds, from n up, among which a shift could be confirmed.
func (t *test) fewest(n int, alpha float64) int {
	for !t.confirms(n/2, n-n/2, alpha) {
		n++
	}
	return n
}

// ranks returns the rank of each value, from 1. Equal values share the mean of their ranks.
func ranks(values []float64) []float64 {
	sorted, all := slices.Sorted(slices.Values(values)), make([]float64, len(values))
	for i, x := range values {
		all[i] = rankAmong(sorted, x)
	}
	return all
}

func rankAmong(sorted []float64, x float64) float64 {
	below := sort.SearchFloat64s(sorted, x)
	upTo := sort.Search(len(sorted), func(i int) bool { return sorted[i] > x })
	return float64(below+1+upTo) / 2
}
