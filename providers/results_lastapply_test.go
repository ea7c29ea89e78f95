package providers

import (
	"testing"

	"vlab/internal/lastapply"
	"vlab/plan"
	"vlab/schema"
)

// The scripts of cmd/vlab have the cells that no state knows. These need a cluster to come about.
func TestStandingOfAStoredCell(t *testing.T) {
	old := &plan.Resource{ID: "old", Status: plan.Ready}
	kept := &plan.Change{Prior: old}
	replaced := &plan.Change{Prior: old, Action: plan.Replace, Reason: "why"}
	expecting := &plan.Change{Prior: old, Action: plan.Update, Reason: "why", Diffs: make([]schema.Difference, 1)}
	owing := &plan.Change{Prior: old, Action: plan.Update, Reason: "why"}
	begun := &plan.Resource{ID: "new", Status: plan.Unfinished}
	for name, test := range map[string]struct {
		change  *plan.Change
		reached *plan.Resource
		newest  string
		want    lastapply.Cell
	}{
		"left out, unchanged":        {kept, nil, "old", lastapply.Cell{Series: "old", Configuration: "c"}},
		"left out, with new inputs":  {replaced, nil, "old", lastapply.Cell{Reason: "why", Outdated: "old"}},
		"left out, expecting more":   {expecting, nil, "old", lastapply.Cell{Reason: "why", Outdated: "old"}},
		"left out, owing runs":       {owing, nil, "old", lastapply.Cell{Reason: "why"}},
		"failed before its series":   {replaced, begun, "old", lastapply.Cell{Reason: "why", Outdated: "old"}},
		"failed during its series":   {replaced, begun, "new", lastapply.Cell{Reason: "it was not run to its end"}},
		"run to its end, and judged": {replaced, &plan.Resource{ID: "new", Status: plan.Ready}, "new", lastapply.Cell{Series: "new", Configuration: "c"}},
	} {
		// The same digest as before must not outweigh the plan, which also sees tags and drift.
		earlier := lastapply.Cell{Series: "old", Configuration: "c"}
		if got := standing(test.change, test.reached, earlier, "c", test.newest); got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}
