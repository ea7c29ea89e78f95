package judge

import (
	"fmt"
	"maps"
	"slices"

	"vlab/internal/agent"
	"vlab/internal/phrase"
	"vlab/internal/record"
)

// recovery tells what state a run ended in.
type recovery struct {
	run    *record.Run
	claims []*Claims
	// lastFailure has that of each client, and failing the clients whose last request failed. Both go by first tries.
	lastFailure map[string]agent.Time
	failing     map[string]bool
	// unreadable has the last error of each node whose rules could not be read.
	unreadable map[string]string
}

func newRecovery(run *record.Run) *recovery {
	return &recovery{
		run: run, claims: NewClaims(run),
		lastFailure: map[string]agent.Time{}, failing: map[string]bool{}, unreadable: map[string]string{},
	}
}

func (r *recovery) see(e record.Event) {
	for _, c := range r.claims {
		c.See(e)
	}
	switch e = firstTry(e); {
	case e.Unreadable != "":
		r.unreadable[e.From] = e.Unreadable
	case !atRisk(e, r.run):
	case e.Request.Outcome == agent.OK:
		delete(r.failing, e.From)
	default:
		r.failing[e.From], r.lastFailure[e.From] = true, e.At
	}
}

// unrecovered is empty if the successes of a group's clients lasted to the end, and one node alone had the VIP then.
// The empty name stands for all groups.
func (r *recovery) unrecovered(group string) string {
	marks := r.run.Marks
	reason := fmt.Sprintf("not recovered after %.0f s", marks.End.Sub(marks.Undone).Seconds())
	if r.run.Abandoned {
		return reason + ": " + r.run.Unsettled
	}
	for _, c := range r.claims {
		for _, s := range slices.Concat(c.Doubles(), c.Gaps()) {
			if s.To >= marks.End {
				return reason + ": " + s.String()
			}
		}
	}
	var down []string
	for client, at := range r.lastFailure {
		if g := r.run.GroupOf(client); (group == "" || g.Name == group) && (r.failing[client] || marks.End.Sub(at) < g.Settle) {
			down = append(down, g.Name)
		}
	}
	switch {
	case down == nil:
		return ""
	case len(r.run.Groups) < 2:
		return reason
	}
	slices.Sort(down)
	return reason + ": requests of " + phrase.And(slices.Compact(down)) + " still failed"
}

// findings returns what was amiss, and is no failure to recover.
func (r *recovery) findings() (all []record.Finding) {
	if r.run.Unsettled != "" && r.unrecovered("") == "" {
		all = append(all, record.Finding{Kind: record.Unsettled, Text: record.AfterHeal + ", " + r.run.Unsettled})
	}
	for _, c := range r.claims {
		all = append(all, c.splitBrains()...)
	}
	for _, node := range slices.Sorted(maps.Keys(r.unreadable)) {
		all = append(all, record.Finding{Kind: record.UnreadableRules, Text: fmt.Sprintf("the rules of %q could not be read: %s", node, r.unreadable[node])})
	}
	return all
}
