package hunt

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/cluster"
	"vlab/internal/experiment"
	"vlab/internal/phrase"
	"vlab/internal/record"
	"vlab/internal/search/hunt"
	"vlab/plan"
	"vlab/providers/internal/cell"
	"vlab/schema"
)

// design is a checked hunt block.
type design struct {
	cells cell.Provider
	// block is the hunt, and lab what comes before it.
	block *plan.Resource
	lab   *plan.Lab
	// cellType is kept because it is slow to build.
	cellType *schema.Type
	// question is that of the whole hunt.
	question record.Hunt
	space    hunt.Space
	// leftOut says of each kind of fault that is not drawn why.
	leftOut map[string]string
	// quiet is the cell with no fault, and the workload as the user wrote it.
	quiet *plan.Resource
}

// design returns the warnings of the quiet cell too.
func (p Provider) design(r *plan.Resource, in *plan.Lab) (*design, hcl.Diagnostics) {
	d := &design{cells: p.cells, cellType: p.cells.Type(), block: r, lab: in, question: p.questionOf(r.Args), leftOut: map[string]string{}}
	kinds, named := p.cells.Kinds(), faults.Get(r.Args)
	for _, kind := range named {
		if !slices.Contains(kinds, kind) {
			return nil, hcl.Diagnostics{r.Args.Errorf(faults, "Unknown fault", "There is no fault %q.%s", kind, phrase.Suggest(kind, kinds))}
		}
	}
	for _, kind := range kinds {
		switch {
		case named != nil && !slices.Contains(named, kind):
			d.leftOut[kind] = "faults does not name it"
		case never(kind) != "":
			d.leftOut[kind] = never(kind)
		case named == nil && onRequest(kind) != "":
			d.leftOut[kind] = onRequest(kind) + ", so it is drawn only if faults names it"
		}
	}
	var diags hcl.Diagnostics
	if d.quiet, diags = d.cell(record.Scenario{}); diags.HasErrors() {
		return nil, diags
	}
	refused := map[string]string{}
	for _, args := range p.workloads(r.Args, p.cells.Experiment(d.quiet, in)) {
		if w := d.workload(args, refused); len(w.Variants) > 0 {
			d.space.Workloads = append(d.space.Workloads, w)
		}
	}
	d.space.Allows = func(s record.Scenario) bool {
		_, diags := d.cell(s)
		return !diags.HasErrors() && !endangersUndo(s)
	}
	for _, kind := range kinds {
		switch {
		case d.draws(kind):
			d.question.Kinds = append(d.question.Kinds, kind)
			continue
		case d.leftOut[kind] == "":
			d.leftOut[kind] = refused[kind]
		}
		if slices.Contains(named, kind) {
			diags = append(diags, r.Args.Errorf(faults, "A hunt cannot play this fault", "Remove %q: %s.", kind, d.leftOut[kind]))
		}
	}
	return d, diags
}

func (p Provider) questionOf(args *schema.Values) record.Hunt {
	q := record.Hunt{
		Seed: uint64(seed.Get(args)), MaxFaults: maxFaults.Get(args), Shard: 1, Shards: 1, Budget: budget.Get(args), Scenarios: scenarios.Get(args),
		On: on.Get(args), VIP: p.shared.VIP.Get(args), Workload: p.shared.Workload.One(args).Literal(),
	}
	groups := p.shared.Clients.All(args)
	for _, group := range groups {
		q.Clients += "clients {\n" + group.Literal("headers") + "}\n"
	}
	// One client sees all that a hunt checks, starts sooner, and leaves the host more time.
	if len(groups) == 1 && groups[0].Literal() == "" {
		q.Clients = "clients { count = 1 }\n"
	}
	return q
}

// cell returns the checked cell that the report would print for a scenario.
func (d *design) cell(s record.Scenario) (*plan.Resource, hcl.Diagnostics) {
	args, diags := d.cellType.Args.Derive(hunt.Body(&d.question, s), d.block.Args)
	if diags.HasErrors() {
		return nil, diags
	}
	r := &plan.Resource{Addr: d.block.Addr, Args: args, Computed: d.cellType.Computed.Defaults()}
	return r, d.cells.Check(r, d.lab)
}

// workloads returns the arguments that a hunt may add to the user's, the fewest first.
func (p Provider) workloads(args *schema.Values, quiet experiment.Experiment) (all [][]record.Argument) {
	if !quiet.Workload.Deployed() {
		return [][]record.Argument{nil}
	}
	block, vip := p.shared.Workload.One(args), quiet.VIP
	policies, counts := []bool{quiet.Workload.Local}, []int{quiet.Workload.Replicas}
	if !block.Given(p.shared.TrafficPolicy) {
		policies = append(policies, true)
	}
	if !block.Given(p.shared.Replicas) {
		counts = slices.Compact(append(counts, max(len(vip.Nodes), counts[0]), 1))
	}
	for _, local := range policies {
		for _, n := range counts {
			var chosen []record.Argument
			if local != quiet.Workload.Local {
				chosen = append(chosen, record.Argument{Name: p.shared.TrafficPolicy.Name(), Value: `"Local"`})
			}
			if n != quiet.Workload.Replicas {
				chosen = append(chosen, record.Argument{Name: p.shared.Replicas.Name(), Value: strconv.Itoa(n)})
			}
			// A plan warns of a holder that may have no replica, so a hunt need not find that.
			stranded := local && vip.Stranding != "" && (n < len(vip.Nodes) || len(cluster.Without(vip.Nodes, quiet.Workload.Nodes...)) > 0)
			if !stranded || quiet.Workload.Local && len(chosen) == 0 {
				all = append(all, chosen)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b []record.Argument) int { return len(a) - len(b) })
	return all
}

// workload returns the faults that a cell can have beside some arguments, and notes why it cannot have the others.
func (d *design) workload(args []record.Argument, refused map[string]string) hunt.Workload {
	w := hunt.Workload{Args: args}
	quiet, diags := d.cell(record.Scenario{Workload: args})
	if diags.HasErrors() {
		return w
	}
	e := d.cells.Experiment(quiet, d.lab)
	for _, v := range repertoire(e) {
		if d.leftOut[v.Kind] != "" {
			continue
		}
		alone, diags := d.cell(record.Scenario{Workload: args, Faults: []record.ScenarioFault{{Kind: v.Kind, Args: v.Args, Hold: slices.Max(v.Holds)}}})
		switch refusal := schema.FirstError(diags); {
		case refusal != nil:
			refused[v.Kind] = cmp.Or(refused[v.Kind], "a cell would refuse it: "+strings.ToLower(refusal.Summary[:1])+refusal.Summary[1:])
		case strands(e, v.Kind):
			refused[v.Kind] = "under the policy Local, it would leave the VIP without a replica to go to"
		default:
			v.Moves = d.cells.Experiment(alone, d.lab).Scenario[0].Expected.Moves && !e.VIP.ECMP
			w.Variants = append(w.Variants, v)
		}
	}
	return w
}

func (d *design) draws(kind string) bool {
	return slices.ContainsFunc(d.space.Workloads, func(w hunt.Workload) bool {
		return slices.ContainsFunc(w.Variants, func(v hunt.Variant) bool { return v.Kind == kind })
	})
}
