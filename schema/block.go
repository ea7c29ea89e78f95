package schema

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
)

// Type declares a kind of resource.
type Type struct {
	Name, Doc string
	Args      Block
	// Computed is what the resource learns when it is planned or applied. An attribute here
	// hides an argument of the same name from references.
	Computed Block
	// Last resources are evaluated after all others, and no resource may depend on them. One may
	// name another as its [Peer].
	Last bool
}

// Block declares what a pair of braces may hold.
type Block struct {
	Doc    string
	Attrs  []Field
	Blocks []*Nested
}

// Nested declares a block inside another.
type Nested struct {
	Name string
	// Label says what the block's one label is, such as "name". Empty means no label.
	Label string
	// Body is the block's schema, unless Variants has one for each allowed label.
	Body     Block
	Variants map[string]Block
	Occurs   Occurs
}

// Occurs says how often a nested block may be written.
type Occurs int

// The choices of [Occurs].
const (
	// Defaulted blocks appear at most once, and a missing one is read as empty.
	Defaulted Occurs = iota
	// Sequence blocks appear at least once, and their order matters.
	Sequence
	// Distinct blocks may be repeated, each with another label.
	Distinct
	// Many blocks may be repeated freely.
	Many
	// Optional blocks appear at most once, and an empty one is not the same as none.
	Optional
	// Repeatable blocks are like [Defaulted] ones, and may be repeated. Expressions see only the first.
	Repeatable
)

// defaulted reports whether a missing block is read as empty.
func (o Occurs) defaulted() bool { return o == Defaulted || o == Repeatable }

// repeats reports whether blocks may be repeated with the same label, or with none.
func (o Occurs) repeats() bool { return o == Sequence || o == Many || o == Repeatable }

// All returns the blocks of this kind in v, in the order in which they were written.
func (n *Nested) All(v *Values) []*Values {
	if v == nil {
		return nil
	}
	return v.blocks[n.Name]
}

// One returns the only block of a kind that is [Defaulted] or [Optional], or nil.
func (n *Nested) One(v *Values) *Values {
	if all := n.All(v); len(all) > 0 {
		return all[0]
	}
	return nil
}

func (n *Nested) body(label string) (Block, bool) {
	if n.Variants == nil {
		return n.Body, true
	}
	body, ok := n.Variants[label]
	return body, ok
}

func (n *Nested) labels() []string { return slices.Sorted(maps.Keys(n.Variants)) }

func (b Block) hclSchema() *hcl.BodySchema {
	s := &hcl.BodySchema{Attributes: make([]hcl.AttributeSchema, len(b.Attrs))}
	for i, field := range b.Attrs {
		s.Attributes[i].Name = field.declaration().name
	}
	for _, n := range b.Blocks {
		header := hcl.BlockHeaderSchema{Type: n.Name}
		if n.Label != "" {
			header.LabelNames = []string{n.Label}
		}
		s.Blocks = append(s.Blocks, header)
	}
	return s
}
