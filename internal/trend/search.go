package trend

import (
	"math"
	"slices"

	"vlab/internal/stats"
)

// search finds where one metric shifted. It tests builds, never runs: the runs of a build share its host.
type search struct {
	*test
	// samples has one for each build, and none is empty.
	samples   []Sample
	tolerance tolerance
	// scores has the mean rank of each build's runs among all runs, and decides whether there is a shift.
	// sizes has the mean of their values, and decides where: ranks forget how far a build is from either level.
	scores, sizes []float64
	// squares has the sum of the squared distances of each build's ranks from its score.
	squares, medians []float64
	// never stands for a lacking value where sizes matter.
	never float64
}

// cut is a shift before the build at a place in [search.samples].
type cut struct {
	at, earliest, latest int
	confirmed            bool
	more                 int
}

func newSearch(t *test, samples []Sample, tolerance tolerance) search {
	s, all := search{test: t, samples: samples, tolerance: tolerance, never: 1}, pooled(samples)
	if numbers := all.Numbers(); len(numbers) > 0 {
		s.never += 2 * math.Abs(numbers[len(numbers)-1])
	}
	for _, sample := range samples {
		var score, size, squares float64
		for _, x := range sample {
			rank := rankAmong(all, x)
			if math.IsInf(x, 1) { // a few such runs must outweigh what a build's host does to the others
				rank += float64(len(all))
			}
			score, size, squares = score+rank, size+min(x, s.never), squares+rank*rank
		}
		runs := float64(len(sample))
		s.scores, s.sizes = append(s.scores, score/runs), append(s.sizes, size/runs)
		s.squares = append(s.squares, max(squares-score*score/runs, 0))
		s.medians = append(s.medians, min(sample.Median(), s.never))
	}
	return s
}

// cuts returns the confirmed shifts in order, and then perhaps one that is not. alpha is the metric's share of false alarms.
func (s search) cuts(alpha float64) (cuts []cut) {
	n := len(s.samples)
	edges := s.prune(slices.Concat([]int{0}, s.split(0, n, alpha), []int{n}))
	recent, found := s.newest(edges[len(edges)-2], alpha)
	if found {
		edges[len(edges)-1] = recent.at
	}
	for i := 1; i+1 < len(edges); i++ {
		c := s.locate(edges[i-1], edges[i], edges[i+1], false)
		c.confirmed = true
		cuts = append(cuts, c)
	}
	if found {
		cuts = append(cuts, recent)
	}
	return cuts
}

// split cuts out the most surprising stretch of the builds from start to end, and goes on in the pieces.
// The pieces share alpha by their length.
func (s search) split(start, end int, alpha float64) (places []int) {
	n := end - start
	if n < 2 {
		return nil
	}
	first, last, p := s.scan(start, end)
	if s.anywhere(n, p) > alpha*float64(n)/float64(len(s.samples)) {
		return nil
	}
	edges := s.settle(slices.Compact([]int{start, first, last, end}))
	for i := 1; i < len(edges); i++ {
		places = append(append(places, s.split(edges[i-1], edges[i], alpha)...), edges[i])
	}
	return places[:len(places)-1]
}

// scan returns the stretch that differs most from the other builds, and its p-value as [test.anywhere] takes it.
// A stretch in the middle is a regression that was mended later, which no single split shows.
func (s search) scan(start, end int) (first, last int, p float64) {
	n, u := end-start, s.statistic(start, end)
	p = math.Inf(1)
	for k := 1; k < n; k++ {
		if split := s.p(n, k, u(0, k)); split < p {
			first, last, p = start, start+k, split
		}
		best, least := 0, math.Inf(1)
		for i := 1; i+k < n; i++ {
			if own := u(i, k); own < least {
				best, least = i, own
			}
		}
		if best == 0 {
			continue
		}
		if middle := s.p(n, k, least) * float64(n); middle < p {
			first, last, p = start+best, start+best+k, middle
		}
	}
	return first, last, p
}

// statistic returns the U, as [test.p] takes it, of k builds from the i-th among those from start to end.
func (s search) statistic(start, end int) func(i, k int) float64 {
	n, sums := end-start, []float64{0}
	for i, rank := range ranks(s.evened(start, end)) {
		sums = append(sums, sums[i]+rank)
	}
	return func(i, k int) float64 {
		u := sums[i+k] - sums[i] - float64(k*(k+1)/2)
		return min(u, float64(k*(n-k))-u)
	}
}

// evened returns the scores of some builds, each in units of how much a build with its number of runs varies.
// Without that, builds with few runs would take the extreme ranks, and a change to runs would look like a shift.
func (s search) evened(start, end int) []float64 {
	var runs, centre, ofRuns float64
	for i := start; i < end; i++ {
		own := float64(len(s.samples[i]))
		runs, centre, ofRuns = runs+own, centre+own*s.scores[i], ofRuns+s.squares[i]
	}
	builds, scores := float64(end-start), slices.Clone(s.scores[start:end])
	if ofRuns == 0 {
		return scores
	}
	// These are the two variances of a one-way analysis with random effects.
	centre, ofRuns = centre/runs, ofRuns/(runs-builds)
	ofHosts := -(builds - 1) * ofRuns
	for i, score := range scores {
		ofHosts += float64(len(s.samples[start+i])) * (score - centre) * (score - centre)
	}
	for i, score := range scores {
		scores[i] = (score - centre) / math.Sqrt(max(ofHosts/runs, 0)+ofRuns/float64(len(s.samples[start+i])))
	}
	return scores
}

// prune drops the edges whose two sides are within the tolerance, or do not differ on their own. The weakest goes first.
func (s search) prune(edges []int) []int {
	for {
		edges = s.settle(edges)
		weakest, most := 0, falseAlarms
		for i := 1; i+1 < len(edges); i++ {
			start, at, end := edges[i-1], edges[i], edges[i+1]
			chance := s.anywhere(end-start, s.p(end-start, at-start, s.statistic(start, end)(0, at-start)))
			if !s.tolerance.differ(pooled(s.samples[start:at]), pooled(s.samples[at:end])) {
				chance++
			}
			if chance > most {
				weakest, most = i, chance
			}
		}
		if weakest == 0 {
			return edges
		}
		edges = slices.Delete(edges, weakest, weakest+1)
	}
}

// settle moves each inner edge to where it fits best between its neighbours.
func (s search) settle(edges []int) []int {
	for i := 1; i+1 < len(edges); i++ {
		edges[i] = s.locate(edges[i-1], edges[i], edges[i+1], true).at
	}
	return edges
}

// locate weighs each place between start and end by the builds' distances from the levels on the two
// sides of at. It returns the places that fit about as well as at, or if it may move, as the best.
func (s search) locate(start, at, end int, move bool) cut {
	before, after := stats.Median(s.sizes[start:at]), stats.Median(s.sizes[at:end])
	costs, deviations := make([]float64, end+1), make([]float64, 0, end-start)
	for i := start; i < end; i++ {
		old, current := math.Abs(s.sizes[i]-before), math.Abs(s.sizes[i]-after)
		if costs[i+1] = costs[i] + old - current; i < at {
			deviations = append(deviations, old)
		} else {
			deviations = append(deviations, current)
		}
	}
	for i := start + 1; move && i < end; i++ {
		if costs[i] < costs[at] {
			at = i
		}
	}
	// The factor is from the simulations in the tests.
	const typicalDeviations = 4
	c, slack := cut{at: at, earliest: at, latest: at}, typicalDeviations*stats.Median(deviations)
	for i := start + 1; i < end; i++ {
		if costs[i] <= costs[at]+slack {
			c.earliest, c.latest = min(c.earliest, i), max(c.latest, i)
		}
	}
	return c
}
