package tune

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/judge"
	"vlab/internal/phrase"
	"vlab/internal/record"
	"vlab/internal/search/tune"
	"vlab/plan"
	"vlab/providers/internal/cell"
	"vlab/schema"
)

const (
	mostCombinations = 10_000
	// Each combination of variables has the whole lab evaluated again, with its charts.
	mostOfVariables = 250
)

// Check implements [plan.Provider]. It ranks the settings.
func (p Provider) Check(r *plan.Resource, lab *plan.Lab) hcl.Diagnostics {
	q := &record.Tune{On: on.Get(r.Args), Metric: minimize.Get(r.Args), Budget: budget.Get(r.Args)}
	var diags hcl.Diagnostics
	for i, addr := range cellsOf(r.Args) {
		runs, warmups := cell.Runs(lab.Get(addr).Args)
		q.Cells = append(q.Cells, record.TunedCell{Address: addr, Runs: runs, Warmups: warmups})
		if d := p.checkCell(r.Args, lab.Get(addr), i > 0, lab); d != nil {
			diags = append(diags, d)
		}
	}
	if diags == nil {
		diags = p.checkMetric(r.Args, lab)
	}
	q.Vary = p.axesOf(r.Args, lab)
	if diags = append(diags, checkAxes(r.Args, q, lab)...); diags != nil {
		return diags
	}

	valid := p.forecastAll(q, lab)
	if len(valid) == 0 {
		return hcl.Diagnostics{r.Args.Errorf(vary, "No valid setting", "Every combination is refused. %s: %s", q.Invalid[0].Reason, q.Invalid[0].Example)}
	}
	tune.Rank(q, valid)
	r.Unstored = &checked{question: q}
	diags = append(checkVariables(r.Args, q, lab), checkWhole(r.Args, q, lab, valid)...)
	if needed := tune.Estimate(q, nil); needed > q.Budget {
		diags = append(diags, r.Args.Warnf(budget, "The budget may be too small", "To try one setting and confirm it takes about %s.", phrase.About(needed)))
	}
	return diags
}

func (p Provider) checkCell(args *schema.Values, c *plan.Resource, kept bool, lab *plan.Lab) *hcl.Diagnostic {
	var named schema.Field = of
	if kept {
		named = keep
	}
	envs, expected := cell.Environments(c.Args), cell.Expectations(c.Args)
	switch {
	case len(envs) > 1:
		return args.Errorf(named, "The cell has several environments", "A tune works on one cluster. Put %s on %s alone.", c.Addr, on.Get(args))
	case envs[0] != on.Get(args):
		return args.Errorf(named, "The cell is on something else", "%s is on %s, and this tune varies %s.", c.Addr, envs[0], on.Get(args))
	case p.cells.Experiment(c, lab).Scenario.Destructive():
		return args.Errorf(named, "The cell uses its cluster up", "A tune runs %s many times on one cluster. Choose a cell with another fault.", c.Addr)
	case kept && c.Addr == of.Get(args):
		return args.Errorf(named, "The cell is named twice", "%s is the cell in of, whose expect blocks must hold anyway. Remove it from keep.", c.Addr)
	case kept && len(expected) == 0:
		return args.Errorf(named, "The cell expects nothing", "Give %s an expect block, which says what a setting must keep.", c.Addr)
	case slices.ContainsFunc(expected, func(e record.Expectation) bool { return e.Baseline != nil }):
		return args.Errorf(named, "The cell has a baseline", "A tune does not run the cell that %s compares with. Use at_most in place of baseline.", c.Addr)
	}
	return nil
}

func (p Provider) checkMetric(args *schema.Values, lab *plan.Lab) hcl.Diagnostics {
	name, outline := minimize.Get(args), p.cells.Experiment(lab.Get(of.Get(args)), lab).Outline()
	var names []string
	for _, m := range judge.MetricsIn(&outline) {
		names = append(names, m.Name)
	}
	switch metric, known := judge.Lookup(name); {
	case slices.Contains(names, name):
		return nil
	case known && metric.Group == "":
		return hcl.Diagnostics{args.Errorf(minimize, "Nothing to measure", "%s has no %s, which exists only for %s.", of.Get(args), name, metric.Only.Words)}
	}
	return hcl.Diagnostics{args.Errorf(minimize, "No such metric", "%s has no metric %q.%s", of.Get(args), name, phrase.Suggest(name, names))}
}

func (p Provider) axesOf(args *schema.Values, lab *plan.Lab) (axes []record.Axis) {
	lists, block := vary.Get(args), p.cells.BalancerType(on.Get(args).Type).Args
	for _, key := range slices.Sorted(maps.Keys(lists)) {
		axes = append(axes, record.Axis{Key: key, Values: lists[key], Blocks: blocksIn(block, key), Expression: lab.TakesExpression(key)})
	}
	return axes
}

// blocksIn counts the parts at the start of a path that name nested blocks.
func blocksIn(block schema.Block, path string) int {
	name, rest, _ := strings.Cut(path, ".")
	for _, nested := range block.Blocks {
		if nested.Name == name {
			return 1 + blocksIn(nested.Body, rest)
		}
	}
	return 0
}

func checkAxes(args *schema.Values, q *record.Tune, lab *plan.Lab) (diags hcl.Diagnostics) {
	for _, axis := range q.Vary {
		switch err, twice := lab.CanVary(q.On, axis.Key), repeated(axis.Values); {
		case err != nil:
			diags = append(diags, args.Errorf(vary, "Cannot vary "+axis.Key, "%s", phrase.Sentence(err)))
		case !tune.IsVariable(axis) && onlyDescribes(q.On, axis.Key):
			diags = append(diags, args.Errorf(vary, "Cannot vary "+axis.Key, "%s only describes an announcer, and installs nothing. "+
				`Vary a variable, as "var.NAME", and use it both in the announcer's manifest and in that block.`, q.On))
		case len(axis.Values) == 0:
			diags = append(diags, args.Errorf(vary, "Nothing to try for "+axis.Key, "Its list is empty. Give it a value, or remove the key."))
		case twice != nil:
			diags = append(diags, args.Errorf(vary, "A value is listed twice", "The list of %s has %q twice.", axis.Key, *twice))
		}
	}
	const tooMany, advice = "Too many combinations", "Shorten the lists, and tune again with finer steps around the winner."
	switch {
	case diags != nil:
	case len(q.Vary) == 0:
		diags = append(diags, args.Errorf(vary, "Nothing varies", `Give it a list of values for a setting, such as { lease_duration = ["5s", "10s"] }.`))
	case tune.Combinations(q.Vary) > mostCombinations:
		diags = append(diags, args.Errorf(vary, tooMany, "A tune can have at most %d. %s", mostCombinations, advice))
	case tune.Combinations(variablesOf(q)) > mostOfVariables:
		diags = append(diags, args.Errorf(vary, tooMany, "The variables of a tune can have at most %d. %s", mostOfVariables, advice))
	}
	return diags
}

func repeated(values []string) *string {
	seen := map[string]bool{}
	for i, value := range values {
		if seen[value] {
			return &values[i]
		}
		seen[value] = true
	}
	return nil
}
