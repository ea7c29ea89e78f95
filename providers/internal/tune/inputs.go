package tune

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"vlab/internal/judge"
	"vlab/internal/record"
	"vlab/internal/search/tune"
	"vlab/plan"
	"vlab/providers/internal/cell"
	"vlab/schema"
)

// inputsOf returns all that a tune's course depends on, but its budget. What the lab writes for a varied setting is left
// out, so that pasting the answer does not ask the question again.
func inputsOf(r *plan.Resource, in *plan.Lab) record.Inputs {
	q := questionOf(r)
	inputs, variables := record.Inputs{}, variablesOf(q)
	// A variable may pick from a table, so that only the lab under each value shows what it stands for.
	all := sha256.New()
	for n := range tune.Combinations(variables) {
		under := inputsUnder(q, in, tune.Settings(variables, tune.Picks(variables, n)))
		fmt.Fprintf(all, "%q", under)
		if len(inputs) == 0 {
			maps.Copy(inputs, under)
		}
	}
	if len(variables) > 0 {
		inputs["the lab under the varied variables"] = map[string]string{"digest": fmt.Sprintf("%x", all.Sum(nil))}
	}
	inputs[r.Addr.String()] = cell.SettingsOf(r.Args, budget.Name())
	return inputs
}

func variablesOf(q *record.Tune) []record.Axis {
	return slices.DeleteFunc(slices.Clone(q.Vary), func(axis record.Axis) bool { return !tune.IsVariable(axis) })
}

// inputsUnder returns the inputs of a tune's cells under some variables, or nil if the lab is invalid with those.
func inputsUnder(q *record.Tune, in *plan.Lab, variables map[string]string) record.Inputs {
	lab, diags := in.Varied(plan.Variation{Of: q.On, Settings: variables})
	if diags.HasErrors() {
		return nil
	}
	inputs := record.Inputs{}
	for _, tuned := range q.Cells {
		c := lab.Get(tuned.Address)
		maps.Copy(inputs, cell.InputsOf(c, lab))
		maps.Copy(inputs[c.Addr.String()], demandsOf(c))
	}
	for _, axis := range q.Vary {
		delete(inputs[q.On.String()], tune.InputPath(axis))
	}
	return inputs
}

// demandsOf returns what decides a trial's verdict, and is no input of a cell's own series.
func demandsOf(c *plan.Resource) map[string]string {
	runs, warmups := cell.Runs(c.Args)
	demands := map[string]string{"runs": strconv.Itoa(runs), "warmups": strconv.Itoa(warmups)}
	for i, e := range cell.Expectations(c.Args) {
		demands[fmt.Sprintf("expect[%d]", i)] = e.Metric + " " + judge.Describe(e, nil)
	}
	return demands
}

// hasUnknown reports whether only apply will tell some of the inputs.
func hasUnknown(inputs record.Inputs) bool {
	for _, settings := range inputs {
		if slices.Contains(slices.Collect(maps.Values(settings)), schema.UnknownText) {
			return true
		}
	}
	return false
}
