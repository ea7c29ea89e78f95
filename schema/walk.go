package schema

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/dynblock"
	"github.com/zclconf/go-cty/cty"
)

// Instance is one resource of an evaluated lab.
type Instance struct {
	Addr Addr
	Args *Values
	// DependsOn lists the instances that must be applied first, in order of address.
	DependsOn []Addr

	// The visitor sets ID and Computed, which references to the instance then see.
	// Both start as unknown: an empty ID, and [Block.Unknown].
	ID       string
	Computed *Values
}

// Walk evaluates the lab and calls visit for each instance, after all that it refers to. It skips
// instances that have errors or need an unset variable, and those that need a skipped one. It
// returns the outputs, and each distinct diagnostic once.
func (c *Config) Walk(vars Variables, visit func(*Instance) hcl.Diagnostics) (map[string]cty.Value, hcl.Diagnostics) {
	here := cty.StringVal(".")
	w := &walker{
		visit: visit, vars: vars, results: make(map[*node]*result, len(c.order)), visited: map[Addr]bool{},
		root: &hcl.EvalContext{Functions: functions(), Variables: map[string]cty.Value{
			varRoot: cty.ObjectVal(vars.values),
			"path":  cty.ObjectVal(map[string]cty.Value{"module": here, "root": here}),
		}},
	}
	outputs := map[string]cty.Value{}
	for _, n := range c.order {
		r := w.evaluate(n)
		if n.addr.Type == outputRoot {
			outputs[n.addr.Name] = r.value
		}
	}
	return outputs, Tidy(w.diags)
}

type walker struct {
	visit   func(*Instance) hcl.Diagnostics
	vars    Variables
	root    *hcl.EvalContext
	results map[*node]*result
	visited map[Addr]bool
	count   int
	diags   hcl.Diagnostics
}

// result is an evaluated node. Its value is built once, however often it is referred to.
type result struct {
	value cty.Value
	// instances are a resource's own, or those that a local's value may come from.
	instances []Addr
	// partial values have unknowns that come from an unset variable or an error.
	partial bool
}

func (w *walker) evaluate(n *node) *result {
	r := &result{value: cty.DynamicVal}
	w.results[n] = r
	for _, v := range w.vars.unset {
		r.partial = r.partial || slices.Contains(n.vars, v.name)
	}
	roots := map[string]map[string]cty.Value{}
	for _, ref := range n.refs {
		to := ref.to.addr
		if roots[to.Type] == nil {
			roots[to.Type] = map[string]cty.Value{}
		}
		roots[to.Type][to.Name] = w.results[ref.to].value
		r.partial = r.partial || w.results[ref.to].partial
	}
	scope := w.root.NewChild()
	scope.Variables = mapValues(roots, cty.ObjectVal)

	if n.typ != nil {
		w.resource(n, scope, r)
		return r
	}
	value, diags := n.expr.Value(scope)
	if w.accept(r, diags, nil) {
		r.value = value
	}
	r.instances = w.sources(n, inValue)
	return r
}

// accept keeps the diagnostics, and reports whether evaluation can go on.
func (w *walker) accept(r *result, diags, unknowns hcl.Diagnostics) bool {
	w.diags = append(w.diags, diags...)
	if !r.partial && !diags.HasErrors() {
		w.diags = append(w.diags, unknowns...)
	}
	ok := !diags.HasErrors() && len(unknowns) == 0
	r.partial = r.partial || !ok
	return ok
}

// sources returns the instances behind the references of one use.
func (w *walker) sources(n *node, u use) []Addr {
	var addrs []Addr
	seen := map[*node]bool{}
	for _, ref := range n.refs {
		if ref.use == u && !seen[ref.to] {
			seen[ref.to] = true
			addrs = append(addrs, w.results[ref.to].instances...)
		}
	}
	return sortedSet(addrs)
}

func sortedSet(addrs []Addr) []Addr {
	slices.SortFunc(addrs, Addr.Compare)
	return slices.Compact(addrs)
}

func (w *walker) resource(n *node, scope *hcl.EvalContext, r *result) {
	reps, diags, unknowns := n.expand(scope)
	if w.count += len(reps); w.count > maxInstances {
		diags = append(diags, errorf(n.header, "Too many instances", "A lab can have %d instances at most.", maxInstances))
	}
	if !w.accept(r, diags, unknowns) {
		return
	}
	needed := w.sources(n, inValue)
	values := make([]cty.Value, len(reps))
	for i, rep := range reps {
		values[i] = cty.DynamicVal
		d := decoder{scope: scope.NewChild()}
		d.scope.Variables = rep.vars
		args := d.block(n.typ.Args, dynblock.Expand(n.body, d.scope), n.header)
		if !w.accept(r, d.diags, d.unknowns) {
			continue
		}
		inst := &Instance{Addr: rep.addr, Args: args, Computed: n.typ.Computed.Unknown()}
		inst.DependsOn = args.Refs()
		if !w.accept(r, w.checkRefs(inst), nil) {
			continue
		}
		if inst.DependsOn = append(inst.DependsOn, needed...); !args.Known() {
			inst.DependsOn = append(inst.DependsOn, w.sources(n, inExpansion)...)
		}
		inst.DependsOn = sortedSet(inst.DependsOn)
		if w.accept(r, w.visit(inst), nil) {
			values[i], w.visited[inst.Addr] = inst.value(), true
			r.instances = append(r.instances, inst.Addr)
		}
	}
	r.value = n.collect(reps, values)
}

// checkRefs refuses objects that only look like a resource.
func (w *walker) checkRefs(inst *Instance) (diags hcl.Diagnostics) {
	for _, addr := range inst.DependsOn {
		if !w.visited[addr] {
			diags = append(diags, inst.Args.Errorf(nil, "Invalid reference", "Refer to %s itself, not to a copy of its attributes.", addr))
		}
	}
	return diags
}

func (inst *Instance) value() cty.Value {
	attrs := inst.Computed.expose(inst.Args.expose(map[string]cty.Value{}))
	attrs[addrAttr], attrs[idAttr] = cty.StringVal(inst.Addr.String()), idValue(inst.ID)
	return cty.ObjectVal(attrs)
}

// Tidy sorts diagnostics by position and drops repeats, as from each instance of a block.
func Tidy(diags hcl.Diagnostics) hcl.Diagnostics {
	subject := func(d *hcl.Diagnostic) hcl.Range {
		if d.Subject == nil {
			return hcl.Range{}
		}
		return *d.Subject
	}
	seen := map[string]bool{}
	diags = slices.DeleteFunc(diags, func(d *hcl.Diagnostic) bool {
		repeat := seen[d.Error()]
		seen[d.Error()] = true
		return repeat
	})
	slices.SortStableFunc(diags, func(a, b *hcl.Diagnostic) int { return compareRanges(subject(a), subject(b)) })
	return diags
}
