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

// Shift returns an interval for the median of b's population less that of a's. It is not ok if the
// samples are too small for any.
//
// The interval has the shifts that a two-sided Mann-Whitney test does not reject, and is stretched
// if need be to contain the difference of the samples' medians. It assumes independent values from
// populations of one shape, whichever that is. Ties only make it safer.
func Shift(a, b []float64) (interval Interval, ok bool) {
	k := rejected(len(a), len(b))
	if k == 0 {
		return Interval{}, false
	}
	a, b = slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b))
	estimate := Median(b) - Median(a)
	return Interval{min(difference(a, b, k), estimate), max(difference(a, b, len(a)*len(b)+1-k), estimate)}, true
}

// rejected returns how many values of the U statistic, from 0 up, lie in the test's lower tail.
func rejected(n, m int) int {
	// The exact distribution costs (nm)² steps, and above this size the normal one is as good.
	const mostPairs = 2500
	const tail = (1-Confidence)/2 + 1e-12 // a tail of exactly 2.5% is one
	if n == 0 || m == 0 {
		return 0
	}
	cdf := moremath.UDist{N1: n, N2: m}.CDF
	if pairs := float64(n * m); pairs > mostPairs {
		normal := moremath.NormalDist{Mu: pairs / 2, Sigma: math.Sqrt(pairs * float64(n+m+1) / 12)}
		cdf = func(u float64) float64 { return normal.CDF(u + 0.5) }
	}
	return sort.Search(n*m/2, func(u int) bool { return cdf(float64(u)) > tail })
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
	low, high := b[0]-a[len(a)-1], b[len(b)-1]-a[0]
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
