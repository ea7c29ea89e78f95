package tune

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/record"
	"vlab/internal/search/tune"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/providers/internal/cell"
	"vlab/schema"
)

// onlyDescribes reports whether an argument of a load balancer's block changes nothing in the cluster. A vip block tells
// vlab of an announcer that the user installs.
func onlyDescribes(block schema.Addr, path string) bool {
	return block.Type == attr.VIPType && !strings.HasPrefix(path, "service.")
}

// checkVariables refuses a variable whose values would all be measured on the same install.
func checkVariables(args *schema.Values, q *record.Tune, lab *plan.Lab) (diags hcl.Diagnostics) {
	variables := variablesOf(q)
	for i, axis := range variables {
		if len(axis.Values) > 1 && inert(q, lab, variables, i) {
			diags = append(diags, args.Errorf(vary, axis.Key+" changes nothing", "All its values give the same install and the same cells. "+
				"Use it in what configures the load balancer, or remove the key."))
		}
	}
	return diags
}

// inert reports whether the i-th variable is sure to have no effect, whatever the others are.
func inert(q *record.Tune, lab *plan.Lab, variables []record.Axis, i int) (compared bool) {
	byOthers := map[string]record.Inputs{}
	for n := range tune.Combinations(variables) {
		picks := tune.Picks(variables, n)
		effect := effectOf(q, lab, tune.Settings(variables, picks))
		if effect == nil {
			continue
		}
		others := fmt.Sprint(slices.Delete(picks, i, i+1))
		before, seen := byOthers[others]
		if hasUnknown(effect) || seen && !maps.EqualFunc(before, effect, maps.Equal) {
			return false
		}
		byOthers[others], compared = effect, compared || seen
	}
	return compared
}

// effectOf returns what is installed and run under some variables, or nil if that cannot be told. It includes the
// arguments of charts and images, whose content a check may not know yet.
func effectOf(q *record.Tune, in *plan.Lab, variables map[string]string) record.Inputs {
	effect := inputsUnder(q, in, variables)
	if effect == nil {
		return nil
	}
	maps.DeleteFunc(effect[q.On.String()], func(path, _ string) bool { return onlyDescribes(q.On, path) })
	lab, _ := in.Varied(plan.Variation{Of: q.On, Settings: variables})
	if lab.Incomplete() {
		return nil
	}
	for _, resident := range lab.Residents(lab.Get(q.On).Args.Home()) {
		for _, addr := range resident.DependsOn {
			if effect[addr.String()] == nil {
				effect[addr.String()] = cell.SettingsOf(lab.Get(addr).Args)
			}
		}
	}
	return effect
}

// checkWhole evaluates the whole lab under enough of the best combinations for each argument to have had two values.
// The ranking has taken every other block as it is written, so a cell must not read a varied argument.
func checkWhole(args *schema.Values, q *record.Tune, lab *plan.Lab, valid []record.Option) (warnings hcl.Diagnostics) {
	var probed []record.Option
	for _, o := range slices.Concat(q.Options, valid) {
		if !showsMore(q, probed, o) {
			continue
		}
		probed = append(probed, o)
		v := plan.Variation{Of: q.On, Settings: tune.Settings(q.Vary, o.Picks)}
		whole, diags := lab.Evaluated(v)
		if d := schema.FirstError(diags); d != nil {
			if warnings == nil && o.Breaks == "" {
				warnings = append(warnings, args.Warnf(vary, "A candidate cannot be tried", "With %s, another block is refused. %s: %s",
					tune.Title(q.Vary, o.Picks), d.Summary, d.Detail))
			}
			continue
		}
		quick, _ := lab.Varied(v)
		for _, c := range q.Cells {
			if !maps.Equal(cell.SettingsOf(quick.Get(c.Address).Args), cell.SettingsOf(whole.Get(c.Address).Args)) {
				return hcl.Diagnostics{args.Errorf(vary, "A cell depends on a varied argument",
					"%s would differ from one candidate to the next. Write the value into the cell, or vary a variable that both blocks use.", c.Address)}
			}
		}
	}
	return warnings
}

// showsMore reports whether an option gives an argument its first or its second value.
func showsMore(q *record.Tune, probed []record.Option, o record.Option) bool {
	for i, axis := range q.Vary {
		hasTwo := slices.ContainsFunc(probed, func(p record.Option) bool { return p.Picks[i] != probed[0].Picks[i] })
		if !tune.IsVariable(axis) && !hasTwo && (probed == nil || o.Picks[i] != probed[0].Picks[i]) {
			return true
		}
	}
	return false
}
