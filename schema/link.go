package schema

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/dynblock"

	"vlab/internal/phrase"
)

// reference is one use of a node by another.
type reference struct {
	to  *node
	at  hcl.Range
	use use
}

// use says what a reference is for, which decides what an instance must wait for.
type use int

const (
	// inValue waits for every instance of the block.
	inValue use = iota
	// inRef is inside an argument that names resources. It waits only for those that it names.
	inRef
	// inExpansion is inside count or for_each. It waits only if it passes on unknown values.
	inExpansion
)

// link resolves all references and puts the nodes in order.
func (c *Config) link() hcl.Diagnostics {
	nodes := slices.SortedFunc(maps.Values(c.nodes), func(a, b *node) int {
		return cmp.Or(cmp.Compare(a.phase(), b.phase()), compareRanges(a.header, b.header))
	})
	var diags hcl.Diagnostics
	for _, n := range nodes {
		n.eachTraversal(func(t hcl.Traversal, u use) { diags = append(diags, c.resolve(n, t, u)...) })
		slices.SortFunc(n.refs, func(a, b reference) int { return compareRanges(a.at, b.at) })
	}
	if diags.HasErrors() {
		return diags
	}
	s := sorter{marks: map[*node]mark{}}
	for _, n := range nodes {
		s.visit(n)
	}
	c.order = s.order
	return append(diags, s.diags...)
}

func compareRanges(a, b hcl.Range) int {
	return cmp.Or(cmp.Compare(a.Filename, b.Filename), cmp.Compare(a.Start.Byte, b.Start.Byte))
}

// phase puts [Type.Last] resources after all others. Locals come when they are first needed.
func (n *node) phase() int {
	switch {
	case n.typ == nil:
		return 2
	case n.typ.Last:
		return 1
	default:
		return 0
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
		visit(t, inValue)
	}
	if n.typ != nil {
		walkBody(dynblock.WalkVariables(n.body), n.typ.Args, visit)
	}
}

// walkBody visits the references in a body, also those inside dynamic blocks.
func walkBody(body dynblock.WalkVariablesNode, schema Block, visit func(hcl.Traversal, use)) {
	var refs, values Block
	values.Blocks = schema.Blocks
	for _, field := range schema.Attrs {
		if field.declaration().kind.refs {
			refs.Attrs = append(refs.Attrs, field)
		} else {
			values.Attrs = append(values.Attrs, field)
		}
	}
	traversals, _ := body.Visit(refs.hclSchema())
	for _, t := range traversals {
		visit(t, inRef)
	}
	traversals, children := body.Visit(values.hclSchema())
	for _, t := range traversals {
		visit(t, inValue)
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

func (c *Config) resolve(from *node, t hcl.Traversal, u use) hcl.Diagnostics {
	fail := func(summary, format string, args ...any) hcl.Diagnostics {
		return hcl.Diagnostics{errorf(t.SourceRange(), summary, format, args...)}
	}
	root := t.RootName()
	switch {
	case root == "path":
		return nil
	case root == "count" && (from.count == nil || u == inExpansion):
		return fail("Invalid reference", "count.index exists only in the arguments of a block that sets count.")
	case root == "each" && (from.forEach == nil || u == inExpansion):
		return fail("Invalid reference", "each.key and each.value exist only in the arguments of a block that sets for_each.")
	case root == "count" || root == "each":
		return nil
	case root != varRoot && root != localRoot && c.types[root] == nil:
		roots := append([]string{varRoot, localRoot}, slices.Sorted(maps.Keys(c.types))...)
		hint := phrase.Suggest(root, roots)
		if len(t) == 1 {
			hint = " If this is text, put it in quotes."
		}
		return fail("Invalid reference", "A reference cannot start with %q.%s", root, hint)
	}
	var name hcl.TraverseAttr
	if len(t) > 1 {
		name, _ = t[1].(hcl.TraverseAttr)
	}
	if name.Name == "" {
		return fail("Invalid reference", "Write %s.NAME.", root)
	}
	if root == varRoot && c.variables[name.Name] != nil {
		from.vars = append(from.vars, name.Name)
		return nil
	}
	to, ok := c.nodes[Addr{Type: root, Name: name.Name}]
	if !ok {
		return fail("Reference to something undeclared", "There is no %s.%s.%s", root, name.Name, phrase.Suggest(name.Name, c.names(root)))
	}
	from.refs = append(from.refs, reference{to, t.SourceRange(), u})
	return nil
}

// names lists what can follow root in a reference.
func (c *Config) names(root string) []string {
	if root == varRoot {
		return slices.Sorted(maps.Keys(c.variables))
	}
	var names []string
	for addr := range c.nodes {
		if addr.Type == root {
			names = append(names, addr.Name)
		}
	}
	slices.Sort(names)
	return names
}

// sorter orders nodes by a depth-first search.
type sorter struct {
	marks map[*node]mark
	path  []*node
	order []*node
	diags hcl.Diagnostics
}

type mark struct {
	onPath bool
	// last is a [Type.Last] resource that the node is or depends on.
	last *node
}

func (s *sorter) visit(n *node) {
	if _, seen := s.marks[n]; seen {
		return
	}
	s.marks[n], s.path = mark{onPath: true}, append(s.path, n)
	var last *node
	for _, ref := range n.refs {
		s.visit(ref.to)
		switch m := s.marks[ref.to]; {
		case m.onPath:
			cycle := append(slices.Clone(s.path[slices.Index(s.path, ref.to):]), ref.to)
			s.diags = append(s.diags, errorf(ref.at, "Cycle of references", "%s.",
				strings.Join(mapSlice(cycle, func(n *node) string { return n.addr.String() }), " -> ")))
		case m.last != nil && n.typ != nil:
			s.diags = append(s.diags, errorf(ref.at, "Invalid reference", "Only outputs may depend on %s.", m.last.addr))
		case m.last != nil:
			last = m.last
		}
	}
	if n.typ != nil && n.typ.Last {
		last = n
	}
	s.marks[n], s.path, s.order = mark{last: last}, s.path[:len(s.path)-1], append(s.order, n)
}
