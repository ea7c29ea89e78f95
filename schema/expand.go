package schema

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"vlab/internal/phrase"
)

// maxInstances bounds a lab, so that a slip in count ends in an error and not in swap.
const maxInstances = 100_000

// repetition is one instance of a block before its arguments are evaluated.
type repetition struct {
	addr Addr
	key  string               // under for_each
	vars map[string]cty.Value // count or each
}

// expand returns the repetitions of a resource block. Like [decoder], it keeps the errors about
// unknown values apart.
func (n *node) expand(scope *hcl.EvalContext) (reps []repetition, diags, unknowns hcl.Diagnostics) {
	expr, name, repeat := n.count, "count", n.repeatCount
	switch {
	case n.forEach != nil:
		expr, name, repeat = n.forEach, "for_each", n.repeatEach
	case n.count == nil:
		return []repetition{{addr: n.addr}}, nil, nil
	}
	value, diags := expr.Value(scope)
	if diags.HasErrors() {
		return nil, diags, nil
	}
	if !value.IsKnown() || value.Type().IsSetType() && !value.IsWhollyKnown() {
		return nil, diags, hcl.Diagnostics{errorf(expr.Range(), "Instances not known in time",
			"The plan needs the keys of %s, but they are known only after apply. Use a variable or a local.", name)}
	}
	reps, problem := repeat(value)
	if problem != "" {
		d := errorf(expr.Range(), "Invalid "+name, "%s", problem)
		d.Expression, d.EvalContext = expr, scope
		diags = append(diags, d)
	}
	return reps, diags, nil
}

func (n *node) repeatCount(value cty.Value) (reps []repetition, problem string) {
	if value.IsNull() {
		return nil, "It must be a number, not null."
	}
	count := Int("count", "", 0, maxInstances)
	value, err := count.decl.parse(value)
	if err != nil {
		return nil, phrase.Sentence(err)
	}
	for i := range count.get(value) {
		index := cty.ObjectVal(map[string]cty.Value{"index": cty.NumberIntVal(int64(i))})
		reps = append(reps, repetition{addr: n.addr.withIndex(i), vars: map[string]cty.Value{"count": index}})
	}
	return reps, ""
}

func (n *node) repeatEach(value cty.Value) (reps []repetition, problem string) {
	const rule = "It must be a map, or a set of strings."
	switch ty := value.Type(); {
	case value.IsNull():
		return nil, rule
	case ty.IsListType() || ty.IsTupleType():
		return nil, rule + " Wrap a list in toset()."
	case !ty.IsMapType() && !ty.IsObjectType() && !ty.IsSetType():
		return nil, rule
	}
	for key, element := range value.Elements() {
		if key.Type() != cty.String || key.IsNull() {
			return nil, rule
		}
		each := cty.ObjectVal(map[string]cty.Value{"key": key, "value": element})
		reps = append(reps, repetition{n.addr.withKey(key.AsString()), key.AsString(), map[string]cty.Value{"each": each}})
	}
	return reps, ""
}

// collect returns what a reference to the whole block sees.
func (n *node) collect(reps []repetition, values []cty.Value) cty.Value {
	switch {
	case n.forEach != nil:
		byKey := make(map[string]cty.Value, len(reps))
		for i, rep := range reps {
			byKey[rep.key] = values[i]
		}
		return cty.ObjectVal(byKey)
	case n.count != nil:
		return cty.TupleVal(values)
	default:
		return values[0]
	}
}
