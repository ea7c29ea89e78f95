package schema

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// place is one instance of a module, or the lab itself.
type place struct {
	// repetition is that of the module block, and zero for the lab.
	repetition
	results  map[*node]*result
	children map[*node][]*place // by call, if it could be expanded
	// after has what the depends_on of all module blocks around the place name.
	after []*result
	// origin has what an unknown each.value comes from.
	origin []*result
}

func newPlace(rep repetition) *place { return &place{repetition: rep, results: map[*node]*result{}} }

func (p *place) result(n *node) *result {
	if r, ok := p.results[n]; ok {
		return r
	}
	return failed() // on a cycle, or skipped
}

// instances returns what a reference to a module block sees of the nodes inside it.
func (p *place) instances(call *node, inner []*node) *result {
	children, ok := p.children[call]
	if !ok {
		return failed()
	}
	return call.collect(mapSlice(children, func(child *place) repetition { return child.repetition }),
		mapSlice(children, func(child *place) *result {
			from, outputs := mapSlice(inner, child.result), map[string]cty.Value{}
			for i, n := range inner {
				if n.role == outputRole {
					outputs[n.addr.Name] = from[i].value
				}
			}
			return derived(cty.ObjectVal(outputs), from, child.after)
		}))
}

// frame is a node in one place, ready to be evaluated.
type frame struct {
	node    *node
	scope   *hcl.EvalContext
	targets []*result // one for each of the node's references
	partial bool
}

// frame gives the node's scope only what it refers to, which keeps a walk linear.
func (p *place) frame(n *node, outer *hcl.EvalContext) *frame {
	f := &frame{node: n, scope: outer.NewChild(), targets: make([]*result, len(n.refs)), partial: len(n.unresolved) > 0}
	roots := map[string]map[string]cty.Value{}
	outputs := map[*node][]*node{} // that the scope has of each module block
	for i, ref := range n.refs {
		if ref.use == implied {
			continue
		}
		visible := ref.use != inDependsOn && n.role != doneRole
		r := p.result(ref.to)
		if ref.to.role == callRole {
			r = p.instances(ref.to, ref.inner)
		}
		f.targets[i], f.partial = r, f.partial || visible && r.partial
		if !visible {
			continue
		}
		if earlier, ok := outputs[ref.to]; ok {
			outputs[ref.to] = slices.Concat(earlier, ref.inner)
			r = p.instances(ref.to, outputs[ref.to])
		} else if ref.to.role == callRole {
			outputs[ref.to] = ref.inner
		}
		to := ref.to.addr
		if roots[to.Type] == nil {
			roots[to.Type] = map[string]cty.Value{}
		}
		roots[to.Type][to.Name] = r.value
	}
	f.scope.Variables = mapValues(roots, cty.ObjectVal)
	f.scope.Variables[pathRoot] = cty.ObjectVal(map[string]cty.Value{"module": cty.StringVal(n.module.dir), "root": cty.StringVal(".")})
	for _, root := range n.unresolved {
		f.scope.Variables[root] = cty.DynamicVal
	}
	return f
}

// with returns the scope for one repetition.
func (f *frame) with(rep repetition) *hcl.EvalContext {
	scope := f.scope.NewChild()
	scope.Variables = rep.vars
	return scope
}

// sources returns the results behind the references of one use.
func (f *frame) sources(u use, scope *hcl.EvalContext) (results []*result) {
	for i, ref := range f.node.refs {
		// A reference argument names its resources itself, and adds only what a depends_on behind it does.
		if ref.use == u && (u != inRef || f.targets[i].ordered) {
			results = append(results, f.targets[i].pick(ref.key, scope))
		}
	}
	return results
}
