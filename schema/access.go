package schema

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// access is what the syntax around a reference to a block with count or for_each says about the
// part that is used. HCL's own analysis ends at the first key that is not a literal, and would
// make each instance wait for all.
type access struct {
	// key picks the one instance that is used. Without it, all are.
	key hcl.Expression
	// attrs names the attributes that are used of an instance. Without them, all are.
	attrs []string
}

// accesses is keyed by the range of a reference of two steps, such as module.m.
type accesses map[hcl.Range]access

// find must see the body before it is guarded.
func (found accesses) find(body *hclsyntax.Body) {
	bound := boundNames(body)
	note := func(e hclsyntax.Expression, edit func(*access)) {
		if ref, ok := e.(*hclsyntax.ScopeTraversalExpr); ok && len(ref.Traversal) == 2 {
			a := found[ref.Traversal.SourceRange()]
			edit(&a)
			found[ref.Traversal.SourceRange()] = a
		}
	}
	visit(body, func(e hclsyntax.Expression) {
		switch e := e.(type) {
		case *hclsyntax.IndexExpr: // block[key]
			note(e.Collection, func(a *access) {
				if !slices.ContainsFunc(e.Key.Variables(), func(t hcl.Traversal) bool { return bound[t.RootName()] }) {
					a.key = guarded{wrapper: wrap(e.Key)}
				}
			})
		case *hclsyntax.RelativeTraversalExpr: // block[key].attr
			if index, ok := e.Source.(*hclsyntax.IndexExpr); ok {
				note(index.Collection, func(a *access) { a.attrs = firstName(e.Traversal) })
			}
		case *hclsyntax.SplatExpr: // block[*].attr
			if each, ok := e.Each.(*hclsyntax.RelativeTraversalExpr); ok && each.Source == e.Item {
				note(e.Source, func(a *access) { a.attrs = firstName(each.Traversal) })
			}
		case *hclsyntax.ForExpr: // for v in block : v.attr
			note(e.CollExpr, func(a *access) { a.attrs = attrsUsed(e, e.ValVar) })
		}
	})
	for _, block := range body.Blocks { // for_each = block, and then each.value.attr
		if forEach, ok := block.Body.Attributes["for_each"]; ok {
			note(forEach.Expr, func(a *access) {
				a.key = &hclsyntax.ScopeTraversalExpr{Traversal: hcl.Traversal{hcl.TraverseRoot{Name: eachRoot}, hcl.TraverseAttr{Name: "key"}}}
				a.attrs = attrsUsed(block.Body, eachRoot, "value")
			})
		}
	}
}

// boundNames returns the names of all iterators, which have no value outside their loops.
func boundNames(body *hclsyntax.Body) map[string]bool {
	bound := map[string]bool{}
	visit(body, func(n hclsyntax.Node) {
		switch n := n.(type) {
		case *hclsyntax.ForExpr:
			bound[n.KeyVar], bound[n.ValVar] = true, true
		case *hclsyntax.Attribute:
			if n.Name == "iterator" {
				bound[hcl.ExprAsKeyword(n.Expr)] = true
			}
		}
	})
	return bound
}

func firstName(t hcl.Traversal) []string {
	if len(t) > 0 {
		if name, ok := stepName(t[0]); ok {
			return []string{name}
		}
	}
	return nil
}

// attrsUsed returns the attributes that are read of the value at a path, or nil if that value is
// also used as a whole.
func attrsUsed(in hclsyntax.Node, root string, path ...string) []string {
	attrs, whole := []string{}, false
	visit(in, func(ref *hclsyntax.ScopeTraversalExpr) {
		if ref.Traversal.RootName() != root {
			return
		}
		rest := ref.Traversal[1:]
		for _, want := range path {
			if name := firstName(rest); name != nil && name[0] != want {
				return
			}
			rest = rest[min(len(rest), 1):]
		}
		name := firstName(rest)
		attrs, whole = append(attrs, name...), whole || name == nil
	})
	if whole {
		return nil
	}
	return attrs
}
