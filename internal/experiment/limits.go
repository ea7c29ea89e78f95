package experiment

import (
	"time"

	"vlab/internal/predict"
)

// margin is added to each limit that comes from a model, so that a slower system is measured and
// not cut off at the very edge of its band.
const margin = 10 * time.Second

// RecoveryLimit is the longest wait for clients to recover from a fault that stays in place.
func (e Experiment) RecoveryLimit(f Fault) time.Duration {
	return f.Expected.Longest + e.Settle() + margin
}

// WorkLimit is the longest that a fault which is a piece of work may take.
func (e Experiment) WorkLimit(s Step, f Fault) time.Duration {
	if s.Hold > 0 {
		return max(s.Hold, f.Expected.Longest)
	}
	return e.RecoveryLimit(f)
}

// HealLimit is the longest wait for recovery after an undo.
func (e Experiment) HealLimit() (limit time.Duration) {
	for _, s := range e.Scenario {
		limit = max(limit, s.longest(func(f Fault) time.Duration { return f.Expected.LongestHeal }))
	}
	return limit + e.Settle() + 2*margin
}

// CalmLimit is the longest wait for recovery while the nodes and all pods are well, and none restarts. It is the
// [Experiment.HealLimit] unless only the load balancer's own timers can keep the clients waiting then.
func (e Experiment) CalmLimit() time.Duration {
	lingers := func(g Group) bool { return g.Keeps() || g.Datagrams() || g.Retries > 0 || e.meshed(g) }
	if e.VIP == nil || e.VIP.Untimed != "" || e.VIP.Unmodelled != "" || !e.Workload.Deployed() || e.Clients.Any(lingers) {
		return e.HealLimit()
	}
	limit := e.VIP.Failover(e.situation(e.Clients[0], nil, e.Holder(), 0)).LongestHeal
	for _, s := range e.Scenario {
		limit = max(limit, s.longest(func(f Fault) time.Duration { return f.Expected.LongestHeal - f.Expected.ForPods }))
	}
	return limit + e.Settle() + 2*margin
}

// CueLimit is the longest wait for the cue of the i-th step, from when the step before is in place. That is time for
// all earlier steps to end, and for clients to recover from them.
func (e Experiment) CueLimit(i int) (limit time.Duration) {
	for _, s := range e.Scenario[:i] {
		lasts := s.longest(e.RecoveryLimit)
		if s.Hold > 0 {
			lasts += s.Hold + time.Duration(s.Repeat-1)*s.Every + e.HealLimit()
		}
		limit = max(limit, s.After+lasts)
	}
	return limit
}

// HoldLimit is the longest that an injection of a step stays in place, leaving aside its work.
func (e Experiment) HoldLimit(s Step) (limit time.Duration) {
	switch {
	case s.Hold > 0:
		return s.Hold
	case len(e.Scenario) == 1:
		return e.RecoveryLimit(s.Fault)
	}
	// It outlasts all the others, which at worst come one after the other and each take all their time.
	for i, other := range e.Scenario {
		once := predict.LongestStop + other.Hold + other.Every + 2*other.longest(e.RecoveryLimit) + e.HealLimit()
		if other.Rounds != nil {
			once += other.Rounds.Jitter
		}
		limit += e.CueLimit(i) + other.After + time.Duration(other.Repeat)*once
	}
	return limit
}

func (s Step) longest(of func(Fault) time.Duration) (longest time.Duration) {
	for _, f := range s.Variants() {
		longest = max(longest, of(f))
	}
	return longest
}

// Estimate returns about how long it takes to set up and perform that many runs.
func (e Experiment) Estimate(runs int) time.Duration {
	const setUp = 5 * time.Second
	var start, end, heal, moveBack time.Duration
	for i, s := range e.Scenario {
		switch s.Cue {
		case TimeZero:
			start = 0
		case Takeover:
			start += e.Scenario[i-1].Expected.Typical
		case Recovered:
			start += e.Scenario[i-1].Expected.Typical + e.Settle()
		}
		start += s.After
		lasts := s.Expected.Typical + e.Settle()
		if s.Hold > 0 {
			lasts = s.Hold + time.Duration(s.Repeat-1)*s.Every
		}
		end, heal = max(end, start+lasts), max(heal, s.Expected.TypicalHeal, e.Settle())
		if s.Expected.Moves {
			moveBack = e.VIP.MoveBack
		}
	}
	rest := e.Clients.Timeout()
	if e.VIP != nil {
		rest += e.VIP.Announce / 2
	}
	return setUp + time.Duration(runs)*(moveBack+rest+e.Period()/2+end+heal)
}
