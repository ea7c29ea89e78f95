package hunt

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"vlab/internal/judge"
	"vlab/internal/phrase"
	"vlab/internal/record"
	"vlab/schema"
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

// Judge merges at least one shard.
func Judge(shards []Shard) Result {
	r := Result{Series: shards[0].Series}
	var all []Trial
	var suspects []*suspect
	for _, shard := range shards {
		all, suspects, r.Budget = append(all, shard.Trials...), append(suspects, suspectsOf(shard.Trials)...), r.Budget+shard.Series.Hunt.Budget
	}
	r.Played, r.Scenarios, r.Spent = all, judged(all), spent(all)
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
	r.Verdict, r.Reason = r.verdict(shards)
	return r
}

func (r Result) verdict(shards []Shard) (judge.Verdict, string) {
	scenarios := phrase.Count(r.Scenarios, "scenario")
	if len(r.Findings) > 0 {
		return judge.Fails, phrase.Count(len(r.Findings), "finding") + " in " + scenarios
	}
	for _, shard := range shards {
		if why := shard.doubt(); why != "" && len(shards) > 1 {
			return judge.Inconclusive, fmt.Sprintf("in shard %d, %s", shard.Series.Hunt.Shard, why)
		} else if why != "" {
			return judge.Inconclusive, why
		}
	}
	return judge.Holds, "no violation in " + scenarios
}

// doubt says why it means little that a shard has no finding, or is empty.
func (s Shard) doubt() string {
	h, valid := s.Series.Hunt, judged(s.Trials)
	switch void := slices.DeleteFunc(slices.Clone(s.Trials), func(t Trial) bool { return t.Void == "" }); {
	case valid < len(void):
		return fmt.Sprintf("only %d of %s were valid. The first void one: %s", valid, phrase.Count(valid+len(void), "scenario"), void[0].Void)
	case valid == 0:
		return "no scenario has been played"
	case !h.Finished:
		return "it was interrupted after " + phrase.Count(valid, "scenario") + ": apply again to go on"
	case valid < h.Scenarios:
		return fmt.Sprintf("it ended after %d of %s: raise budget", valid, phrase.Count(h.Scenarios, "scenario"))
	}
	for _, t := range s.Trials {
		// vlab's checks end with an error most readily when the load balancer is broken.
		playedAgain := func(other Trial) bool {
			return other.Error == "" && other.Void == "" && key(other.Scenario) == key(t.Scenario)
		}
		if t.Error != "" && !t.Mistake && !slices.ContainsFunc(s.Trials, playedAgain) {
			return fmt.Sprintf("%s ended with an error: %s", Title(t.Scenario), t.Error)
		}
		if t.Untested && !slices.ContainsFunc(s.Trials, playedAgain) {
			return fmt.Sprintf("after %s, %s", Title(t.Scenario), t.Void)
		}
		stalls := count(s.Trials, func(other Trial) bool { return other.Stalled && slices.Equal(other.Workload, t.Workload) })
		if t.Stalled && stalls > 1 && !restsWith(t.Workload, s.Trials) {
			return fmt.Sprintf("no scenario with %s could be played: %s", cmp.Or(Words(t.Workload), "the workload as written"), t.Void)
		}
	}
	return ""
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
		HCL: Cell(of.Hunt, s.shown.Scenario, s.shown.Violation.Kind, fmt.Sprintf("%s_%d", cellName(of.Address), number), runsToShow(fresh)),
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
		if title := Title(other); f.Faults > 0 && title != f.Title && !slices.Contains(f.Alike, title) {
			f.Alike = append(f.Alike, title)
		}
	}
	return f
}

// cellName keeps the cells of a block's instances apart.
func cellName(hunt schema.Addr) string {
	if key := phrase.Slug(hunt.Key(), ""); key != "" {
		return hunt.Name + "_" + key
	}
	return hunt.Name
}

// runsToShow returns so many that a cell fails in 95% of its applies. A few runs may have been lucky, so it supposes one
// more without a violation.
func runsToShow(fresh tally) int {
	const most = 20
	chance := max(float64(fresh.violated), 0.5) / float64(fresh.judged()+1)
	return min(int(math.Ceil(math.Log(0.05)/math.Log(1-chance))), most)
}
