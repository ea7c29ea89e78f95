package cell

import (
	"vlab/internal/judge"
	"vlab/schema"
)

// quota is the runs that one environment owes to a series.
type quota struct {
	env             schema.Addr
	warmups, judged int
}

// quotasOf deals a cell's runs out over its environments.
func quotasOf(args *schema.Values) []quota {
	envs, total := on.Get(args), runs.Get(args)
	all := make([]quota, len(envs))
	for i, env := range envs {
		all[i] = quota{env: env, warmups: warmups.Get(args), judged: total / len(envs)}
		if i < total%len(envs) {
			all[i].judged++
		}
	}
	return all
}

// left returns what is still owed after the runs that are done. Void runs are repeated, but only
// as often as the quota is large. After a run that never recovered or found the system broken, nothing is owed: the cell has
// failed, and later runs could not start from rest.
func (q quota) left(done []judge.Run) quota {
	left, attempts := q, 2*q.judged
	for _, run := range done {
		switch {
		case run.Record.Environment != q.env:
		case run.Unrecovered != "", run.Void != "" && run.Broken() != "":
			return quota{env: q.env}
		case run.Warmup:
			left.warmups--
		case run.Void != "":
			attempts--
		default:
			attempts--
			left.judged--
		}
	}
	if left.judged = min(left.judged, attempts); left.judged <= 0 {
		return quota{env: q.env}
	}
	left.warmups = max(left.warmups, 0)
	return left
}

func (q quota) total() int { return q.warmups + q.judged }
