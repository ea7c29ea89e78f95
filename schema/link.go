package schema

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/dynblock"

	"vlab/internal/phrase"
)

// link resolves all references, and returns the nodes in order.
func (l *loader) link() []*node {
	for _, n := range l.nodes {
		n.eachTraversal(func(t hcl.Traversal, u use) {
			if d := l.resolve(n, t, u); d != nil {
				l.diags, n.unresolved = append(l.diags, d), append(n.unresolved, t.RootName())
			}
		})
		slices.SortFunc(n.refs, func(a, b reference) int { return compareRanges(a.at, b.at) })
	}
	for _, n := range l.nodes {
		n.addImplied()
	}
	order, diags := sortNodes(l.nodes)
	l.keep(diags)
	return order
}

// addImplied adds the references that follow from the structure of modules.
func (n *node) addImplied() {
	imply := func(to *node) { n.refs = append(n.refs, reference{to: to, at: n.header, use: implied}) }
	switch m := n.module; {
	case n.role == inputRole && n.child.call != nil:
		imply(n.child.call)
	case m.call != nil:
		imply(m.call)
	}
	done := n.module.done
	switch {
	case n.role == variableRole:
		imply(n.variable.input)
	case n.role == resourceRole:
		done.refs = append(done.refs, reference{to: n, at: n.header})
	case n.role == callRole && n.child != nil:
		done.refs = append(done.refs, reference{to: n, at: n.header, inner: []*node{n.child.done}})
	}
}

func (n *node) eachTraversal(visit func(hcl.Traversal, use)) {
	in := func(expr hcl.Expression, u use) {
		if expr != nil {
			for _, t := range expr.Variables() {
				visit(t, u)
			}
		}
	}
	in(n.expr, inValue)
	in(n.count, inExpansion)
	in(n.forEach, inExpansion)
	for _, t := range n.dependsOn {
		visit(t, inDependsOn)
	}
	switch n.role {
	case resourceRole:
		walkBody(dynblock.WalkVariables(n.body), n.typ.Args, visit)
	case variableRole:
		for _, r := range n.variable.rules {
			in(r.condition, inValue)
			in(r.message, inValue)
		}
	}
}

// walkBody visits the references in a body, also those inside dynamic blocks.
func walkBody(body dynblock.WalkVariablesNode, schema Block, visit func(hcl.Traversal, use)) {
	var children []dynblock.WalkVariablesChild
	for _, u := range []use{inRef, inPeer, inValue} {
		part := Block{Attrs: slices.DeleteFunc(slices.Clone(schema.Attrs), func(f Field) bool { return f.declaration().kind.use() != u })}
		if u == inValue {
			part.Blocks = schema.Blocks
		}
		traversals, nested := body.Visit(part.hclSchema())
		for _, t := range traversals {
			visit(t, u)
		}
		children = append(children, nested...)
	}
	for _, child := range children {
		for _, n := range schema.Blocks {
			if n.Name == child.BlockTypeName {
				walkBody(child.Node, n.anyBody(), visit)
			}
		}
	}
}

// anyBody merges the variants, for a dynamic block's label is not known yet.
func (n *Nested) anyBody() Block {
	merged := Block{Attrs: slices.Clone(n.Body.Attrs), Blocks: slices.Clone(n.Body.Blocks)}
	seen := map[string]bool{}
	for _, variant := range n.Variants {
		for _, field := range variant.Attrs {
			if name := field.declaration().name; !seen[name] {
				seen[name] = true
				merged.Attrs = append(merged.Attrs, field)
			}
		}
		merged.Blocks = append(merged.Blocks, variant.Blocks...)
	}
	return merged
}

func (l *loader) resolve(from *node, t hcl.Traversal, u use) *hcl.Diagnostic {
	at, root := t.SourceRange(), t.RootName()
	switch {
	case root == pathRoot || root == countRoot || root == eachRoot:
		return from.resolveBuiltIn(root, at, u)
	case root != varRoot && root != localRoot && root != moduleRoot && l.types[root] == nil:
		hint := phrase.Suggest(root, append([]string{varRoot, localRoot, moduleRoot}, slices.Sorted(maps.Keys(l.types))...))
		if len(t) == 1 {
			hint = " If this is text, put it in quotes."
		}
		return errorf(at, "Invalid reference", "A reference cannot start with %q.%s", root, hint)
	}
	var name hcl.TraverseAttr
	if len(t) > 1 {
		name, _ = t[1].(hcl.TraverseAttr)
	}
	if name.Name == "" {
		return errorf(at, "Invalid reference", "Write %s.NAME.", root)
	}
	to, ok := from.module.named[Addr{Type: root, Name: name.Name}]
	if !ok {
		return errorf(at, "Reference to something undeclared", "There is no %s.%s.%s", root, name.Name, l.suggest(name.Name, from.module, root))
	}
	// Rules see the variables as they were given, so that two can refer to each other.
	if from.role == variableRole && to.role == variableRole {
		to = to.variable.input
	}
	used := l.access(to, t)
	ref := reference{to: to, at: at, use: u, key: used.key}
	if to.role == callRole && to.child != nil {
		names := used.attrs
		switch {
		case names == nil && u == inDependsOn:
			ref.inner = []*node{to.child.done}
		case names == nil:
			names = to.child.names(outputRoot)
		}
		for _, name := range names {
			output, ok := to.child.named[Addr{Type: outputRoot, Name: name}]
			if !ok {
				return errorf(at, "Reference to something undeclared", "%s has no output %q.%s", to.addr, name, l.suggest(name, to.child, outputRoot))
			}
			ref.inner = append(ref.inner, output)
		}
	}
	from.refs, to.referenced = append(from.refs, ref), true
	return nil
}

func (n *node) resolveBuiltIn(root string, at hcl.Range, u use) *hcl.Diagnostic {
	block := n
	if n.role == inputRole {
		block = n.child.call
	}
	switch {
	case u == inDependsOn:
		return errorf(at, "Invalid depends_on", "Each item names a block or one of its instances.")
	case root == countRoot && (block.count == nil || u == inExpansion):
		return errorf(at, "Invalid reference", "count.index exists only in the arguments of a block that sets count.")
	case root == eachRoot && (block.forEach == nil || u == inExpansion):
		return errorf(at, "Invalid reference", "each.key and each.value exist only in the arguments of a block that sets for_each.")
	}
	n.usesEach = n.usesEach || root == eachRoot
	return nil
}

// access returns what a reference uses of a node.
func (l *loader) access(to *node, t hcl.Traversal) access {
	rest := t[2:]
	switch {
	case !to.repeated():
		return access{attrs: firstName(rest)}
	case len(rest) == 0:
		return l.accesses[t.SourceRange()]
	}
	a := access{attrs: firstName(rest[1:])}
	if index, ok := rest[0].(hcl.TraverseIndex); ok {
		a.key = hcl.StaticExpr(index.Key, index.SrcRange)
	}
	return a
}

// suggest gives up in a lab that is all errors, for each suggestion reads every name.
func (l *loader) suggest(got string, m *module, root string) string {
	const mostErrors = 200
	if len(l.diags) > mostErrors {
		return ""
	}
	return phrase.Suggest(got, m.names(root))
}

// names lists what can follow root in a reference.
func (m *module) names(root string) (names []string) {
	for addr := range m.named {
		if addr.Type == root {
			names = append(names, addr.Name)
		}
	}
	slices.Sort(names)
	return names
}
