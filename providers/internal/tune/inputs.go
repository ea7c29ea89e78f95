package tune

import (
	"cmp"
	"fmt"
	"maps"
	"strconv"

	"vlab/internal/judge"
	"vlab/internal/record"
	"vlab/internal/search/tune"
	"vlab/plan"
	"vlab/providers/internal/cell"
)

// inputsOf returns all that a tune's course depends on, but its budget. The varied arguments are left out, so that pasting
// the answer does not ask the question again.
func inputsOf(r *plan.Resource, in *plan.Lab) record.Inputs {
	own := map[string]string{}
	for _, s := range r.Args.Settings() {
		if !s.In(budget.Name()) {
			own[s.Path] = cmp.Or(s.Digest, s.Text)
		}
	}
	inputs := record.Inputs{r.Addr.String(): own}
	for _, addr := range cellsOf(r.Args) {
		c := in.Get(addr)
		if c == nil { // a supposed state lacks what has errors
			continue
		}
		maps.Copy(inputs, cell.InputsOf(c, in))
		settings := inputs[addr.String()]
		runs, warmups := cell.Runs(c.Args)
		settings["runs"], settings["warmups"] = strconv.Itoa(runs), strconv.Itoa(warmups)
		for i, e := range cell.Expectations(c.Args) {
			settings[fmt.Sprintf("expect[%d]", i)] = e.Metric + " " + judge.Describe(e, nil)
		}
	}
	for _, axis := range questionOf(r).Vary {
		delete(inputs[on.Get(r.Args).String()], tune.InputPath(axis))
	}
	return inputs
}
