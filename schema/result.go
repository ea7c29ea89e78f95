package schema

import (
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// result is a node's value in one instance of its module, or one instance of a resource. Results
// point at those that they come from, so a value costs the same however often it is passed on.
type result struct {
	value cty.Value
	// partial values have unknowns that come from an unset variable or an error.
	partial bool

	// addr is set for one instance of a resource.
	addr Addr
	// from has what the value is made of, and after what a depends_on names.
	from, after []*result
	// ordered is set if after is set here, or anywhere in from.
	ordered bool
	// byKey has the instances of a block with count or for_each.
	byKey map[string]*result
}

// failed stands for a value that cannot be had.
func failed() *result { return &result{value: cty.DynamicVal, partial: true} }

func derived(value cty.Value, from, after []*result) *result {
	r := &result{value: value, from: from, after: after, ordered: len(after) > 0}
	for _, source := range from {
		r.partial, r.ordered = r.partial || source.partial, r.ordered || source.ordered
	}
	return r
}

// pick narrows a block down to the instance with a key, if that can be told.
func (r *result) pick(key hcl.Expression, scope *hcl.EvalContext) *result {
	if key == nil || r.byKey == nil {
		return r
	}
	var text string
	switch value, diags := key.Value(scope); {
	case diags.HasErrors() || value.IsMarked() || !value.IsKnown() || value.IsNull():
		return r
	case value.Type() == cty.String:
		text = value.AsString()
	case value.Type() == cty.Number && value.AsBigFloat().IsInt():
		i, _ := value.AsBigFloat().Int64()
		text = strconv.FormatInt(i, 10)
	default:
		return r
	}
	if instance, ok := r.byKey[text]; ok {
		return instance
	}
	return r
}

// dependencies collects the instances that a resource waits for.
type dependencies struct {
	addrs []Addr
	// whole is true for a result that was added, and false for one of which only the order was.
	whole map[*result]bool
}

// add waits for all instances behind the results.
func (d *dependencies) add(results []*result) {
	for _, r := range results {
		if d.whole[r] {
			continue
		}
		if d.whole[r] = true; !r.addr.IsZero() {
			d.addrs = append(d.addrs, r.addr)
		}
		d.add(r.from)
		d.add(r.after)
	}
}

// addOrder waits only for what a depends_on behind the results names.
func (d *dependencies) addOrder(results []*result) {
	for _, r := range results {
		if _, seen := d.whole[r]; r.ordered && !seen {
			d.whole[r] = false
			d.addOrder(r.from)
			d.add(r.after)
		}
	}
}

func (d *dependencies) sorted() []Addr {
	slices.SortFunc(d.addrs, Addr.Compare)
	return slices.Compact(d.addrs)
}
