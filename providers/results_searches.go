package providers

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"vlab/internal/phrase"
	"vlab/internal/record"
	huntblock "vlab/providers/internal/hunt"
	tuneblock "vlab/providers/internal/tune"
)

// split parts the series of cells and trials from those of searches.
func split(all record.History) (cells, searches record.History) {
	for _, s := range all {
		if s.IsSearch() {
			searches = append(searches, s)
		} else {
			cells = append(cells, s)
		}
	}
	return cells, searches
}

// byAddress gives each search its series, of which a hunt has one for each shard. It keeps their order.
func byAddress(searches record.History) (groups []record.History) {
	for i, s := range searches {
		if i == 0 || s.Address != searches[i-1].Address {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], s)
	}
	return groups
}

// addSearches judges searches, which are in order of address.
func (r *Report) addSearches(searches record.History) error {
	for _, series := range byAddress(searches) {
		if series[0].Tune != nil {
			result, err := tuneblock.Report(series[0])
			if err != nil {
				return err
			}
			r.Tunes = append(r.Tunes, result)
			continue
		}
		slices.SortStableFunc(series, func(a, b record.Stored) int { return cmp.Compare(a.Hunt.Shard, b.Hunt.Shard) })
		result, err := huntblock.Report(series)
		if err != nil {
			return err
		}
		r.Hunts = append(r.Hunts, result)
	}
	return nil
}

// absentShards says which hunts lack a shard, in which a finding may be.
func absentShards(searches record.History) (problems []string) {
	const mostNamed = 20
	for _, shards := range byAddress(searches) {
		if shards[0].Hunt == nil {
			continue
		}
		var absent []string
		n := shards[0].Hunt.Shards
		for i := 1; n > 1 && i <= n && len(absent) < mostNamed; i++ {
			if !slices.ContainsFunc(shards, func(s record.Stored) bool { return s.Hunt.Shard == i }) {
				absent = append(absent, strconv.Itoa(i)+"/"+strconv.Itoa(n))
			}
		}
		if more := n - len(shards) - len(absent); more > 0 {
			absent = append(absent, fmt.Sprintf("%d more", more))
		}
		if absent != nil {
			problems = append(problems, fmt.Sprintf("%s has no results of shard %s", shards[0].Address, phrase.And(absent)))
		}
	}
	return problems
}

// trialNamed returns the trial with an ID, which starts with that of its search, or nothing.
func trialNamed(id string, all record.History) (record.History, error) {
	i := slices.IndexFunc(all, func(s record.Stored) bool { return s.IsSearch() && strings.HasPrefix(id, s.ID+"-") })
	if i < 0 {
		return nil, nil
	}
	trials, err := all[i].Dir.Trials()
	return slices.DeleteFunc(trials, func(s record.Stored) bool { return s.ID != id }), err
}
