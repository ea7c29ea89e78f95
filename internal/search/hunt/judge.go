package hunt

import (
	"fmt"
	"math"
	"slices"

	"vlab/internal/judge"
	"vlab/internal/phrase"
	"vlab/internal/record"
)

// Shard is one share of a hunt, or the whole.
type Shard struct {
	Series *record.Series
	Trials []Trial
}

// Checks returns what must be true after each heal, in words.
func Checks() []string {
	return []string{"the clients recover", "the right nodes claim the VIP and no others", "every standby can take the VIP over"}
}

// Judge merges at least one shard. It leaves [Result.Trials] to the caller.
func Judge(shards []Shard) Result {
	r := Result{Series: shards[0].Series}
	var all []Trial
	var suspects []*suspect
	for _, shard := range shards {
		all, suspects, r.Budget = append(all, shard.Trials...), append(suspects, suspectsOf(shard.Trials)...), r.Budget+shard.Series.Hunt.Budget
	}
	r.Scenarios, r.Spent = judged(all), spent(all)
	r.FollowUps = count(all, func(t Trial) bool { return !t.explores() })
	r.Void = len(all) - r.FollowUps - r.Scenarios
	states := map[string]bool{}
	r.Untried = slices.Clone(r.Series.Hunt.Kinds)
	for _, t := range all {
		for _, state := range t.States {
			states[state] = true
		}
		r.Untried = slices.DeleteFunc(r.Untried, func(kind string) bool { return t.Void == "" && has(t.Faults, kind) })
	}
	r.States = len(states)
	for i, s := range merge(suspects) {
		r.Findings = append(r.Findings, s.finding(r.Series, i+1))
	}
	r.Verdict, r.Reason = r.verdict(shards, all)
	return r
}

func (r Result) verdict(shards []Shard, trials []Trial) (judge.Verdict, string) {
	scenarios := phrase.Count(r.Scenarios, "scenario")
	switch {
	case len(r.Findings) > 0:
		return judge.Fails, phrase.Count(len(r.Findings), "finding") + " in " + scenarios
	case r.Scenarios < r.Void:
		first := slices.IndexFunc(trials, func(t Trial) bool { return t.Void != "" })
		return judge.Inconclusive, fmt.Sprintf("only %d of %s were valid. The first void one: %s", r.Scenarios, phrase.Count(r.Scenarios+r.Void, "scenario"), trials[first].Void)
	case r.Scenarios == 0:
		return judge.Inconclusive, "no scenario has been played"
	}
	for _, shard := range shards {
		switch h := shard.Series.Hunt; {
		case !h.Finished:
			return judge.Inconclusive, "it was interrupted after " + scenarios + ": apply again to go on"
		case judged(shard.Trials) < h.Scenarios:
			return judge.Inconclusive, fmt.Sprintf("it ended after %d of %s: raise budget", judged(shard.Trials), phrase.Count(h.Scenarios, "scenario"))
		}
	}
	return judge.Holds, "no violation in " + scenarios
}

// merge drops the suspects that another explains, and has those with the fewest faults first.
func merge(all []*suspect) (kept []*suspect) {
	slices.SortStableFunc(all, func(a, b *suspect) int {
		switch {
		case a.repeated == b.repeated:
			return len(a.shown.Faults) - len(b.shown.Faults)
		case a.repeated:
			return -1
		}
		return 1
	})
	for _, s := range all {
		if i := slices.IndexFunc(kept, func(other *suspect) bool { return other.explains(s.shown) }); i >= 0 {
			kept[i].alike = slices.Concat(kept[i].alike, []record.Scenario{s.shown.Scenario}, s.alike)
		} else {
			kept = append(kept, s)
		}
	}
	return kept
}

func (s *suspect) finding(of *record.Series, number int) Finding {
	fresh := s.fresh()
	f := Finding{
		Violation: *s.shown.Violation, Title: Title(s.shown.Scenario), Faults: len(s.shown.Faults), Trial: s.shown.Cell,
		Reproduced: fresh.violated, Tries: fresh.judged(),
		HCL: Cell(of.Hunt, s.shown.Scenario, fmt.Sprintf("%s_%d", of.Address.Name, number), runsToShow(fresh)),
	}
	switch {
	case !s.repeated && fresh.judged() == 0:
		f.Caveat = "the hunt ended before it could repeat this"
	case !s.repeated:
		f.Caveat = "it did not happen again, so it has not been shrunk"
	case !s.shrunk:
		f.Caveat = "the hunt ended before it had shrunk this: raise budget to go on"
	}
	for _, other := range s.alike {
		if title := Title(other); title != f.Title && !slices.Contains(f.Alike, title) {
			f.Alike = append(f.Alike, title)
		}
	}
	return f
}

// runsToShow returns so many that a cell fails in 95% of its applies. A few runs may have been lucky, so it supposes one
// more without a violation.
func runsToShow(fresh tally) int {
	const most = 20
	chance := max(float64(fresh.violated), 0.5) / float64(fresh.judged()+1)
	return min(int(math.Ceil(math.Log(0.05)/math.Log(1-chance))), most)
}
