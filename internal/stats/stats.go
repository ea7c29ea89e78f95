// Package stats estimates from small samples without assuming a distribution. Failover times are
// bounded, skewed and often bunched, so nothing here relies on a mean or a variance.
package stats

import (
	"math"
	"slices"
	"sort"

	moremath "github.com/aclements/go-moremath/stats"
)

// Confidence is the least probability with which an [Interval] covers the truth.
const Confidence = 0.95

// tail is the probability on either side of an [Interval]. One of exactly 2.5% is allowed.
const tail = (1-Confidence)/2 + 1e-12

// Interval includes its ends.
type Interval struct {
	Low, High float64
}

// Contains reports whether x is in the interval.
func (i Interval) Contains(x float64) bool { return i.Low <= x && x <= i.High }

// Median returns the median of a sample that is not empty.
func Median(sample []float64) float64 {
	sorted := slices.Sorted(slices.Values(sample))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// FewestForMedian is the size of the smallest sample for which there is a [MedianInterval].
const FewestForMedian = 6

// MedianInterval returns an interval for the median of a sample's population. It is not ok if the
// sample is too small for any.
//
// Its ends are values of the sample, as far in from the extremes as the sign test allows. It assumes
// only that the values are independent and from one population.
func MedianInterval(sample []float64) (interval Interval, ok bool) {
	n := len(sample)
	below := moremath.BinomialDist{N: n, P: 0.5}
	k := sort.Search(n/2, func(i int) bool { return below.CDF(float64(i)) > tail })
	if k == 0 {
		return Interval{}, false
	}
	sorted := slices.Sorted(slices.Values(sample))
	return Interval{sorted[k-1], sorted[n-k]}, true
}

// UnseenRate returns how often something may happen, with [Confidence], that none of some independent trials has shown.
func UnseenRate(trials int) float64 { return 1 - math.Pow(1-Confidence, 1/float64(trials)) }

// FewestForShift is the size of the smallest two equal samples for which there is a [Shift].
const FewestForShift = 4

// CanShift reports whether samples of these sizes have a [Shift].
func CanShift(n, m int) bool { return rejected(n, m) > 0 }

// Shift returns an interval for the median of b's population less that of a's. It is not ok if the
// samples are too small for any.
//
// The interval has the shifts that a two-sided Mann-Whitney test does not reject, and is stretched
// if need be to contain the difference of the samples' medians. It assumes independent values from
// populations of one shape, whichever that is. Ties only make it safer. Values of b may be +Inf.
func Shift(a, b []float64) (interval Interval, ok bool) {
	k := rejected(len(a), len(b))
	if k == 0 {
		return Interval{}, false
	}
	a, b = slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b))
	estimate := Median(b) - Median(a)
	return Interval{min(difference(a, b, k), estimate), max(difference(a, b, len(a)*len(b)+1-k), estimate)}, true
}

// PValue returns that of the two-sided Mann-Whitney test of whether two samples are from one
// population. Ties count for their being so, which can only make it larger.
func PValue(a, b []float64) float64 {
	if len(a) == 0 || len(b) == 0 {
		return 1
	}
	notBelow := func(a, b []float64) (pairs int) {
		b = slices.Sorted(slices.Values(b))
		for _, x := range a {
			pairs += len(b) - sort.SearchFloat64s(b, x)
		}
		return pairs
	}
	return min(2*distribution(len(a), len(b))(min(notBelow(a, b), notBelow(b, a))), 1)
}

// rejected returns how many values of the U statistic, from 0 up, lie in the test's lower tail.
func rejected(n, m int) int {
	if n == 0 || m == 0 {
		return 0
	}
	cdf := distribution(n, m)
	return sort.Search(n*m/2, func(u int) bool { return cdf(u) > tail })
}

// distribution returns the cumulative one of the U statistic.
func distribution(n, m int) func(u int) float64 {
	// The exact distribution costs (nm)² steps, and above this size the normal one is as good.
	const mostPairs = 2500
	if pairs := float64(n * m); pairs > mostPairs {
		normal := moremath.NormalDist{Mu: pairs / 2, Sigma: math.Sqrt(pairs * float64(n+m+1) / 12)}
		return func(u int) float64 { return normal.CDF(float64(u) + 0.5) }
	}
	return func(u int) float64 { return moremath.UDist{N1: n, N2: m}.CDF(float64(u)) }
}

// difference returns the k-th smallest, from 1, of all b[j] - a[i] for sorted samples. It bisects
// on the value, because there can be too many pairs to list.
func difference(a, b []float64, k int) float64 {
	atMost := func(x float64) (count int) {
		j := 0
		for _, from := range a {
			for j < len(b) && b[j]-from <= x {
				j++
			}
			count += j
		}
		return count
	}
	finite := sort.SearchFloat64s(b, math.Inf(1))
	if k > finite*len(a) {
		return math.Inf(1)
	}
	low, high := b[0]-a[len(a)-1], b[finite-1]-a[0]
	if atMost(low) >= k {
		return low
	}
	for {
		switch middle := low + (high-low)/2; {
		case middle == low || middle == high:
			return high
		case atMost(middle) >= k:
			high = middle
		default:
			low = middle
		}
	}
}
