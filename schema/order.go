package schema

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/phrase"
)

// sortNodes puts each node after those that it refers to, and otherwise keeps their order.
func sortNodes(nodes []*node) ([]*node, hcl.Diagnostics) {
	slices.SortStableFunc(nodes, func(a, b *node) int { return cmp.Compare(a.phase(), b.phase()) })
	s := sorter{marks: make(map[*node]mark, len(nodes))}
	for _, n := range nodes {
		s.visit(n)
	}
	return s.order, s.diags
}

// phase puts [Type.Last] resources after all others, in whichever module they are. What is no
// resource comes when it is first needed.
func (n *node) phase() int {
	switch {
	case n.role != resourceRole:
		return 2
	case n.typ.Last:
		return 1
	default:
		return 0
	}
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
	// last is a [Type.Last] resource that the node is or depends on, and via is the next node on
	// the way there.
	last, via *node
}

func (s *sorter) visit(n *node) {
	if _, seen := s.marks[n]; seen {
		return
	}
	s.marks[n], s.path = mark{onPath: true}, append(s.path, n)
	var own mark
	for _, ref := range n.refs {
		for _, to := range append([]*node{ref.to}, ref.inner...) {
			s.visit(to)
			switch m := s.marks[to]; {
			case len(s.diags) >= maxFailures:
			case m.onPath:
				cycle := append(slices.Clone(s.path[slices.Index(s.path, to):]), to)
				s.diags = append(s.diags, errorf(ref.at, "Cycle of references", "%s.", arrows(cycle)))
			case m.last != nil && n.role == resourceRole && ref.use != inPeer:
				allowed := phrase.And(append([]string{"outputs"}, m.last.typ.Args.peerNames()...))
				s.diags = append(s.diags, errorf(ref.at, "Invalid reference", "Only %s may depend on %s, but %s.", allowed, m.last, arrows(s.wayToLast(n, to))))
			case m.last != nil:
				own = mark{last: m.last, via: to}
			}
		}
	}
	if n.role == resourceRole && n.typ.Last {
		own = mark{last: n}
	}
	s.marks[n], s.path, s.order = own, s.path[:len(s.path)-1], append(s.order, n)
}

// peerNames returns the names of the block's [Peer] arguments, in the plural.
func (b Block) peerNames() (names []string) {
	for _, field := range b.Attrs {
		if a := field.declaration(); a.kind.peer {
			names = append(names, a.name+"s")
		}
	}
	for _, n := range b.Blocks {
		names = append(names, n.anyBody().peerNames()...)
	}
	return names
}

func (s *sorter) wayToLast(from, next *node) []*node {
	way := []*node{from}
	for ; next != nil; next = s.marks[next].via {
		way = append(way, next)
	}
	return way
}

// arrows writes a path of nodes. An input and its variable have one name, and appear once.
func arrows(path []*node) string {
	names := mapSlice(path, (*node).String)
	if len(names) > 2 {
		names = slices.Compact(names)
	}
	return strings.Join(names, " -> ")
}

// neededToExpand returns the nodes, in order, that it takes to count a lab's instances.
func neededToExpand(order []*node) []*node {
	needed := map[*node]bool{}
	for _, n := range slices.Backward(order) {
		expands := n.role == resourceRole || n.role == callRole
		needed[n] = needed[n] || expands
		for _, ref := range n.refs {
			if needed[n] && (!expands || ref.use == inExpansion) {
				needed[ref.to] = true
				for _, inner := range ref.inner {
					needed[inner] = true
				}
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(order), func(n *node) bool { return !needed[n] })
}
