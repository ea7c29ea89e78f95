package schema

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// Instance is one resource of an evaluated lab.
type Instance struct {
	Addr Addr
	Args *Values
	// DependsOn lists the instances that must be applied first, in order of address.
	DependsOn []Addr
	// Written evaluates the arguments again, and so returns them without what a visitor has filled in.
	Written func() *Values

	// The visitor sets ID and Computed, which references to the instance then see.
	// Both start as unknown: an empty ID, and values of which none is known.
	ID       string
	Computed *Values
}

func (inst *Instance) value() cty.Value {
	attrs := inst.Computed.expose(inst.Args.expose(map[string]cty.Value{}))
	attrs[addrAttr], attrs[idAttr] = cty.StringVal(inst.Addr.String()), idValue(inst.ID)
	return cty.ObjectVal(attrs)
}

// Walk evaluates the lab and calls visit for each instance, after all that it refers to. It skips
// instances that have errors or need an unset variable, and those that need a skipped one. It
// returns the lab's outputs, of which the sensitive ones are marked as a whole, and each distinct
// diagnostic once.
func (c *Config) Walk(vars Variables, visit func(*Instance) hcl.Diagnostics) (map[string]cty.Value, hcl.Diagnostics) {
	outputs, _, diags := c.WalkPartly(vars, visit)
	return outputs, diags
}

// WalkPartly is [Config.Walk] for a caller that goes on after errors. It also returns the homes of the
// instances that it skipped. A zero address among them stands for any home.
func (c *Config) WalkPartly(vars Variables, visit func(*Instance) hcl.Diagnostics) (_ map[string]cty.Value, homes []Addr, _ hcl.Diagnostics) {
	// A first pass only counts, so that a lab over the limit is refused before the work begins.
	if census := c.walk(neededToExpand(c.order), vars, nil); census.overflow != nil {
		return nil, []Addr{{}}, hcl.Diagnostics{census.overflow}
	}
	w := c.walk(c.order, vars, visit)
	if w.overflow != nil {
		return nil, []Addr{{}}, Tidy(append(w.diags, w.overflow))
	}
	outputs := map[string]cty.Value{}
	for _, n := range c.order {
		if n.role == outputRole && n.module == c.root {
			outputs[n.addr.Name] = w.places[c.root][0].result(n).value
		}
	}
	return outputs, w.skippedIn, Tidy(w.diags)
}

type walker struct {
	visit   func(*Instance) hcl.Diagnostics // nil when only counting
	vars    Variables
	scope   *hcl.EvalContext
	places  map[*module][]*place
	visited map[Addr]bool
	// skippedIn has the homes of the instances that were skipped.
	skippedIn []Addr

	instances int
	overflow  *hcl.Diagnostic // a limit that ends the walk
	failures  int             // of the current node
	diags     hcl.Diagnostics
}

func (c *Config) walk(order []*node, vars Variables, visit func(*Instance) hcl.Diagnostics) *walker {
	w := &walker{
		visit: visit, vars: vars, scope: newScope(), visited: map[Addr]bool{},
		places: map[*module][]*place{c.root: {newPlace(repetition{})}},
	}
	meterOf(w.scope).secrets.redactor = c.redactor
	w.scope.Functions = functions(c.folder, w.scope)
	for _, n := range order {
		w.failures = 0
		for _, p := range w.places[n.module] {
			if w.goesOn() {
				w.evaluate(p.frame(n, w.scope), p)
			}
		}
		if !w.goesOn() {
			w.skip(n, Addr{})
		}
	}
	return w
}

func (w *walker) goesOn() bool { return w.overflow == nil && w.failures < maxFailures }

// skip notes the home of what a node stands for, if that has one.
func (w *walker) skip(n *node, home Addr) {
	if n.role == callRole || n.role == resourceRole && slices.ContainsFunc(n.typ.Args.Attrs, func(f Field) bool { return f.declaration().home }) {
		w.skippedIn = append(w.skippedIn, home)
	}
}

func (w *walker) evaluate(f *frame, p *place) {
	switch n := f.node; n.role {
	case resourceRole:
		p.results[n] = w.resource(f, p)
	case callRole:
		w.call(f, p)
	case inputRole:
		w.input(f, p)
	case variableRole:
		p.results[n] = w.validate(f, p)
	case localRole:
		p.results[n] = w.expression(f, f.scope)
	case outputRole:
		p.results[n] = w.output(f, p)
	case doneRole:
		p.results[n] = derived(cty.DynamicVal, f.sources(inValue, f.scope), nil)
	}
}

// accept keeps the diagnostics, and reports whether evaluation can go on. Unknowns are the errors
// about values that are not known in time, which count only if nothing else explains them.
func (w *walker) accept(f *frame, diags, unknowns hcl.Diagnostics) bool {
	if !f.partial && !diags.HasErrors() {
		diags = append(diags, unknowns...)
	}
	if w.diags = append(w.diags, diags...); diags.HasErrors() {
		w.failures++
	}
	if i := slices.IndexFunc(diags, func(d *hcl.Diagnostic) bool { return d.Summary == tooCostlySummary }); i >= 0 {
		w.overflow = diags[i]
	}
	return !diags.HasErrors() && len(unknowns) == 0
}

func (w *walker) expression(f *frame, scope *hcl.EvalContext) *result {
	if f.node.expr == nil { // Load has said so
		return failed()
	}
	value, diags := f.node.expr.Value(scope)
	if !w.accept(f, diags, nil) {
		return failed()
	}
	r := derived(value, f.sources(inValue, scope), f.sources(inDependsOn, scope))
	r.partial = f.partial
	return r
}

func (w *walker) output(f *frame, p *place) *result {
	n, r := f.node, w.expression(f, f.scope)
	switch {
	case p.addr.IsZero() && !w.accept(f, checkFinite(r.value, n.header), nil):
		return failed()
	case n.sensitive:
		if !IsSensitive(r.value) {
			meterOf(w.scope).secrets.declared(r.value)
		}
		r.value = MarkSensitive(unmarked(r.value))
	case p.addr.IsZero() && IsSensitive(r.value):
		w.diags = append(w.diags, errorf(n.header, "Sensitive value in an output",
			"%s holds a sensitive value. Add sensitive = true, or leave that part out.", n.addr))
		return failed()
	}
	return r
}

// input gives a variable its value in each instance of its module.
func (w *walker) input(f *frame, p *place) {
	n, v := f.node, f.node.variable
	if n.child.call == nil {
		p.results[n] = failed()
		if value, ok := w.vars.values[v.name]; ok {
			p.results[n] = &result{value: value, partial: !value.IsKnown()}
		}
		return
	}
	for _, child := range p.children[n.child.call] {
		if n.expr == nil && v.fallback != nil {
			child.results[n] = &result{value: *v.fallback, partial: !v.fallback.IsKnown()}
		} else if w.goesOn() {
			child.results[n] = w.argument(f, p, child)
		}
	}
}

func (w *walker) argument(f *frame, p, child *place) *result {
	n, r := f.node, w.expression(f, f.with(child.repetition))
	if n.expr == nil {
		return r
	}
	value, diags := n.variable.accept(r.value, n.expr.Range())
	if !w.accept(f, diags, nil) {
		return failed()
	}
	if r.value = value; n.usesEach {
		r.from, r.partial = append(r.from, child.origin...), r.partial || p.result(n.child.call).partial
	}
	return r
}

func (w *walker) validate(f *frame, p *place) *result {
	if v := f.node.variable; v.sensitive {
		meterOf(w.scope).secrets.declared(p.result(v.input).value)
	}
	var diags hcl.Diagnostics
	for _, rule := range f.node.variable.rules {
		diags = append(diags, rule.check(f.node.addr.in(p.addr).String(), f.scope)...)
	}
	if !w.accept(f, diags, nil) {
		return failed()
	}
	return p.result(f.node.variable.input)
}

// expand returns a block's repetitions, and whether they could be told.
func (w *walker) expand(f *frame, p *place) ([]repetition, bool) {
	reps, diags, unknowns := f.node.expand(f.node.addr.in(p.addr), f.scope)
	if w.instances += len(reps); w.instances > maxInstances {
		w.overflow = errorf(f.node.header, "Too many instances", "A lab can have %d instances of resources and modules at most.", maxInstances)
		return nil, false
	}
	if !w.accept(f, diags, unknowns) {
		w.skip(f.node, Addr{})
		return reps, false
	}
	return reps, true
}

func (w *walker) call(f *frame, p *place) {
	n := f.node
	reps, ok := w.expand(f, p)
	if !ok || n.child == nil {
		return
	}
	after := slices.Concat(p.after, f.sources(inDependsOn, f.scope))
	children := mapSlice(reps, func(rep repetition) *place {
		child := newPlace(rep)
		if child.after = after; n.forEach != nil && !rep.vars[eachRoot].IsWhollyKnown() {
			child.origin = f.sources(inExpansion, f.with(rep))
		}
		return child
	})
	if p.children == nil {
		p.children = map[*node][]*place{}
	}
	p.children[n], p.results[n] = children, &result{value: cty.DynamicVal, partial: f.partial}
	w.places[n.child] = append(w.places[n.child], children...)
}

func (w *walker) resource(f *frame, p *place) *result {
	reps, ok := w.expand(f, p)
	if !ok || w.visit == nil {
		return failed()
	}
	var constants map[*hclsyntax.Body]*Values
	if len(reps) > 1 {
		constants = map[*hclsyntax.Body]*Values{}
	}
	r := f.node.collect(reps, mapSlice(reps, func(rep repetition) *result {
		if !w.goesOn() {
			return failed()
		}
		return w.instance(f, p, rep, constants)
	}))
	r.partial = r.partial || f.partial
	return r
}

func (w *walker) instance(f *frame, p *place, rep repetition, constants map[*hclsyntax.Body]*Values) *result {
	n, scope := f.node, f.with(rep)
	d := decoder{scope: scope, constants: constants}
	args := d.resource(n)
	if !w.accept(f, d.diags, d.unknowns) || !w.accept(f, w.checkRefs(args), nil) {
		w.skip(n, args.Home())
		return failed()
	}
	deps := dependencies{addrs: args.refs(), whole: map[*result]bool{}}
	deps.add(p.after)
	deps.add(f.sources(inDependsOn, d.scope))
	deps.add(f.sources(inValue, d.scope))
	deps.addOrder(f.sources(inRef, d.scope))
	if expansion := f.sources(inExpansion, d.scope); n.usesEach && !args.Known() {
		deps.add(expansion)
	} else {
		deps.addOrder(expansion)
	}
	inst := &Instance{Addr: rep.addr, Args: args, DependsOn: deps.sorted(), Computed: n.typ.Computed.unknown()}
	inst.Written = func() *Values { return (&decoder{scope: scope}).resource(n) }
	if !w.accept(f, w.visit(inst), nil) {
		w.skip(n, args.Home())
		return failed()
	}
	w.visited[inst.Addr] = true
	r := &result{value: cty.DynamicVal, addr: inst.Addr}
	if n.referenced {
		r.value = inst.value()
	}
	return r
}

// checkRefs refuses objects that only look like a resource.
func (w *walker) checkRefs(args *Values) (diags hcl.Diagnostics) {
	for _, addr := range args.named(func(k kind) bool { return k.refs }) {
		if !w.visited[addr] {
			diags = append(diags, args.Errorf(nil, "Invalid reference", "Refer to %s itself, not to a copy of its attributes.", addr))
		}
	}
	return diags
}
