package hunt

import (
	"fmt"

	"vlab/internal/judge"
	"vlab/internal/record"
	"vlab/internal/search/hunt"
	"vlab/providers/internal/cell"
)

// Report judges the shards of one hunt from their records alone. There must be at least one.
func Report(stored []record.Stored) (hunt.Result, error) {
	var shards []hunt.Shard
	for _, s := range stored {
		_, trials, err := readTrials(s.Dir)
		if err != nil {
			return hunt.Result{}, err
		}
		if len(trials) < s.Hunt.Trials {
			return hunt.Result{}, fmt.Errorf("%s is missing. Restore it, or move %s away to hunt afresh", s.Dir.Trial(len(trials)+1), s.Dir)
		}
		shards = append(shards, hunt.Shard{Series: s.Series, Trials: trials})
	}
	return hunt.Judge(shards), nil
}

// readTrials returns all that a hunt has begun, and those that are over. Only the last can be under way.
func readTrials(dir record.Dir) (cells []judge.Cell, over []hunt.Trial, err error) {
	if cells, err = cell.Trials(dir); err != nil {
		return nil, nil, err
	}
	for i, c := range cells {
		switch {
		case c.Series.Scenario == nil, !hunt.Over(c) && (i < len(cells)-1 || c.Series.Scenario.Took > 0):
			return nil, nil, fmt.Errorf("%s lacks its scenario or its run. Restore it, or move %s away to hunt afresh", c.Dir, dir)
		case hunt.Over(c):
			t, err := hunt.TrialOf(c, c.Dir)
			if err != nil {
				return nil, nil, err
			}
			over = append(over, t)
		}
	}
	return cells, over, nil
}
