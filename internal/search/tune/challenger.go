package tune

import (
	"math"
	"slices"

	"vlab/internal/stats"
)

const (
	// modelRuns is how many runs a prediction weighs as much as.
	modelRuns = 3
	// near is how much worse than the leader's figure a prediction may be, and still be worth a run.
	near = 0.05
)

// challenger returns the untried option that is next in the race, or none if none can plausibly beat the leader.
func (s *search) challenger() int {
	// One that is sure to hold comes first, so that there is an answer however many bolder ones fail.
	if first := slices.IndexFunc(s.Options, vouched); first >= 0 && len(s.tried) == 0 {
		return first
	}
	if s.leader != none && stats.Median(s.sample(s.leader, false)) <= 0 {
		return none
	}
	bar := s.bar()
	for start, end := 0, 0; start < len(s.Options); start = end {
		predicted := expected(s.Options[start].Predicted)
		for end < len(s.Options) && expected(s.Options[end].Predicted) == predicted {
			end++
		}
		if predicted > bar && s.Options[start].Predicted != nil {
			continue
		}
		if option := s.explore(start, end); option != none {
			return option
		}
	}
	return none
}

// bar returns the worst prediction that may still beat the leader.
func (s *search) bar() float64 {
	if s.leader == none {
		return math.Inf(1)
	}
	sample, band := s.sample(s.leader, false), s.Options[s.leader].Predicted
	figure, runs := stats.Median(sample), float64(len(sample))
	if s.asPredicted(s.leader) {
		figure = (runs*figure + modelRuns*expected(band)) / (runs + modelRuns)
	}
	bar := figure*(1+near) - s.optimism()
	if band != nil {
		return max(bar, expected(band))
	}
	return bar
}

// optimism returns by how much all the leader's rivals were worse than predicted. The untried ones would be so too.
func (s *search) optimism() float64 {
	var errors []float64
	for _, option := range s.tried {
		if sample, band := s.sample(option, false), s.Options[option].Predicted; option != s.leader && band != nil && len(sample) > 0 {
			errors = append(errors, stats.Median(sample)-expected(band))
		}
	}
	if errors = slices.DeleteFunc(errors, func(e float64) bool { return math.IsInf(e, 1) }); len(errors) == 0 {
		return 0
	}
	return max(slices.Min(errors), 0)
}

// explore picks among the options from start up to end, which the models cannot tell apart: first some that are spread
// over the lists, and then the leader's neighbours. It leaves none out while any of them would be an improvement.
func (s *search) explore(start, end int) int {
	tried := slices.DeleteFunc(slices.Clone(s.tried), func(option int) bool { return option < start || option >= end })
	improves := s.leader == none || s.leader >= end && s.Options[s.leader].Predicted != nil
	if spread := 2*len(s.Vary) + 3; improves || len(tried) < spread {
		return s.farthest(start, end, tried)
	}
	for axis := range s.Vary {
		for _, direction := range []int{-1, 1} {
			if option := s.neighbour(start, end, axis, direction); option != none && !s.isTried(option) {
				return option
			}
		}
	}
	return none
}

// farthest returns the option whose nearest among some others is farthest away. It is the first if there are no others.
func (s *search) farthest(start, end int, others []int) int {
	farthest, most := none, 0.0
	for option := start; option < end; option++ {
		nearest := math.Inf(1)
		for _, other := range others {
			nearest = min(nearest, s.distance(option, other))
		}
		if nearest > most {
			farthest, most = option, nearest
		}
	}
	return farthest
}

// distance gives each list the length 1.
func (s *search) distance(a, b int) (sum float64) {
	for i, axis := range s.Vary {
		sum += math.Abs(float64(s.Options[a].Picks[i]-s.Options[b].Picks[i])) / float64(max(len(axis.Values)-1, 1))
	}
	return sum
}

// neighbour returns the option nearest to the leader of those that are further along one list. Where settings depend on
// each other, as timers do, it may differ in other lists too.
func (s *search) neighbour(start, end, axis, direction int) int {
	nearest, least := none, math.Inf(1)
	for option := start; option < end; option++ {
		along := (s.Options[option].Picks[axis] - s.Options[s.leader].Picks[axis]) * direction
		if d := s.distance(option, s.leader); along > 0 && d < least {
			nearest, least = option, d
		}
	}
	return nearest
}
