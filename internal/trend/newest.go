package trend

import (
	"math"
	"slices"
)

const (
	// recent is the number of earlier builds from which the newest must stand clear. With all of them,
	// one bad build long ago would hide every later one.
	recent = 20
	// fewestForSpread is the number of builds that it takes to say how much builds vary.
	fewestForSpread = 3
)

// newest looks among the builds from start for a change that lasts until now, and that too few builds have seen for the test.
func (s search) newest(start int, alpha float64) (c cut, found bool) {
	n, widest := len(s.samples), 0.0
	for at := start + 2; at < n; at++ {
		before, after := span{max(start, at-recent), at}, span{at, n}
		if gap := s.gap(before, after); gap > widest && s.tolerance.differ(s.runs(before), s.runs(after)) {
			c.at, widest = at, gap
		}
	}
	if c.at == 0 {
		c.at = s.firstLacking(start)
	}
	if c.at == 0 {
		return c, false
	}
	c.earliest, c.latest = c.at, c.at
	for more := range recent {
		if s.confirms(c.at-start, n-c.at+more, alpha*float64(n-start+more)/float64(n+more)) {
			c.more = more
			break
		}
	}
	return c, true
}

// span is the builds from start up to end.
type span struct{ start, end int }

func (b span) len() int { return b.end - b.start }

func (s search) runs(b span) Sample { return pooled(s.samples[b.start:b.end]) }

// gap returns the distance between the builds' medians on two sides, or zero unless it is wider than
// builds vary, and takes the shorter side beyond nearly all runs of the longer.
func (s search) gap(long, short span) float64 {
	if long.len() < short.len() {
		long, short = short, long
	}
	usual, odd := s.medians[long.start:long.end], s.medians[short.start:short.end]
	gap := max(slices.Min(odd)-slices.Max(usual), slices.Min(usual)-slices.Max(odd))
	if gap <= 0 || long.len() < fewestForSpread {
		return 0
	}
	// A few builds often vary less than the next one will. The number is from the simulations in the tests.
	const fewPairs = 12
	caution := max(1, fewPairs/float64((long.len()-1)*short.len()))
	lowest, highest := inner(slices.Sorted(slices.Values(usual)), 10)
	low, high := inner(s.runs(long), 20)
	low, high = min(low, s.never), min(high, s.never)
	// The shorter side may have fewer runs to a build, and then its medians vary more than the others.
	ofRuns := (high - low) / math.Sqrt(float64(len(s.runs(short))))
	if gap <= max(caution*(highest-lowest), ofRuns) || slices.Min(odd) <= high && slices.Max(odd) >= low {
		return 0
	}
	return gap
}

// inner returns the ends of sorted values without one in so many at each end.
func inner(sorted []float64, oneIn int) (low, high float64) {
	return sorted[len(sorted)/oneIn], sorted[len(sorted)-1-len(sorted)/oneIn]
}

// firstLacking returns the place from which each build has a run without a value, if no recent build before
// it has one, or else zero. A median hides such a run.
func (s search) firstLacking(start int) int {
	lacks := func(sample Sample) bool { return sample.Lacking() > 0 }
	at := len(s.samples)
	for at > start && lacks(s.samples[at-1]) {
		at--
	}
	if at == len(s.samples) || at-start < fewestForSpread || slices.ContainsFunc(s.samples[max(start, at-recent):at], lacks) {
		return 0
	}
	return at
}
