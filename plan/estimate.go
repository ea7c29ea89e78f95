package plan

import (
	"cmp"
	"slices"
	"time"
)

// Estimate returns how long the plan takes if each step takes as long as it says.
func (p *Plan) Estimate(parallelism int) time.Duration {
	type timed struct {
		step *Step
		end  time.Duration
	}
	var (
		now     time.Duration
		running []timed
	)
	s := newScheduler(p.Steps, parallelism)
	for {
		for step := s.start(); step != nil; step = s.start() {
			running = append(running, timed{step, now + step.Estimate})
		}
		if len(running) == 0 {
			return now
		}
		slices.SortStableFunc(running, func(a, b timed) int { return cmp.Compare(a.end, b.end) })
		now = running[0].end
		s.end(running[0].step, true)
		running = running[1:]
	}
}

// calibrate scales the estimates of the plan's steps by the timings in a file, which its apply then adds to.
func (p *Plan) calibrate(file string) {
	if file == "" || len(p.Steps) == 0 {
		return
	}
	p.timingsFile = file
	p.classify()
	type like struct {
		class   string
		nominal time.Duration
	}
	past, factors := readTimings(file), map[like]float64{}
	for _, s := range p.Steps {
		if s.class == "" {
			continue
		}
		key := like{s.class, s.Estimate}
		if _, known := factors[key]; !known {
			factors[key] = past.factor(s.class, s.Estimate)
		}
		s.unscaled, s.Estimate = s.Estimate, time.Duration(factors[key]*float64(s.Estimate)).Round(time.Millisecond)
	}
}

// classify gives a class to each step whose duration tells of the host. A destructive step does not,
// because it may end before it has done all that its estimate counts.
func (p *Plan) classify() {
	noisy := map[string][]*Step{}
	for _, s := range p.Steps {
		if s.FixedEstimate || s.Destructive || s.Estimate <= 0 {
			continue
		}
		s.class = s.Addr.Type + " " + string(s.Kind)
		if s.Ahead != nil {
			s.class += " ahead"
		}
		if s.Noise == Noisy {
			noisy[s.class] = append(noisy[s.class], s)
		}
	}
	if limit := p.options.Teardown; limit != nil && limit.Most == 1 {
		return
	}
	// Steps that load the host slow each other down, as clusters do that boot at once.
	for _, steps := range noisy {
		if len(steps) > 1 {
			for _, s := range steps {
				s.class += " together"
			}
		}
	}
}

// nominal is the provider's estimate, which is the same on every host.
func (s *Step) nominal() time.Duration { return cmp.Or(s.unscaled, s.Estimate) }
