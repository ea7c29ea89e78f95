package schema

import (
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"vlab/internal/phrase"
)

// repetition is one instance of a block before its arguments are evaluated.
type repetition struct {
	addr Addr
	key  string               // or the index, in digits
	vars map[string]cty.Value // count or each
}

const sensitiveKeys = "It must not be sensitive, for the addresses and the plan would give it away. " +
	"If it is safe to show, wrap it in nonsensitive()."

// expand returns the repetitions of the block at addr. Like [decoder], it keeps the errors about
// unknown values apart.
func (n *node) expand(addr Addr, scope *hcl.EvalContext) (reps []repetition, diags, unknowns hcl.Diagnostics) {
	expr, name, repeat := n.count, "count", repeatCount
	switch {
	case n.forEach != nil:
		expr, name, repeat = n.forEach, "for_each", repeatEach
	case n.count == nil:
		return []repetition{{addr: addr}}, nil, nil
	}
	value, diags := expr.Value(scope)
	switch {
	case diags.HasErrors():
		return nil, diags, nil
	case value.IsMarked():
		return nil, append(diags, errorf(expr.Range(), "Invalid "+name, sensitiveKeys)), nil
	case !value.IsKnown() || value.Type().IsSetType() && !value.IsWhollyKnown():
		return nil, diags, hcl.Diagnostics{errorf(expr.Range(), "Instances not known in time",
			"The plan needs the keys of %s, but they are known only after apply. Use a variable or a local.", name)}
	}
	reps, problem := repeat(addr, value)
	if problem != "" {
		d := errorf(expr.Range(), "Invalid "+name, "%s", problem)
		d.Expression, d.EvalContext = expr, scope
		diags = append(diags, d)
	}
	return reps, diags, nil
}

func repeatCount(addr Addr, value cty.Value) (reps []repetition, problem string) {
	if value.IsNull() {
		return nil, "It must be a number, not null."
	}
	count := Int("count", "", 0, maxInstances)
	value, err := count.decl.parse(value)
	if err != nil {
		return nil, phrase.Sentence(err)
	}
	reps = make([]repetition, count.get(value))
	for i := range reps {
		index := cty.ObjectVal(map[string]cty.Value{"index": cty.NumberIntVal(int64(i))})
		reps[i] = repetition{addr.withIndex(i), strconv.Itoa(i), map[string]cty.Value{countRoot: index}}
	}
	return reps, ""
}

func repeatEach(addr Addr, value cty.Value) (reps []repetition, problem string) {
	const rule = "It must be a map, or a set of strings."
	switch ty := value.Type(); {
	case value.IsNull():
		return nil, rule
	case ty.IsListType() || ty.IsTupleType():
		return nil, rule + " Wrap a list in toset()."
	case isRef(value):
		return nil, rule + " This is one resource."
	case !ty.IsMapType() && !ty.IsObjectType() && !ty.IsSetType():
		return nil, rule
	}
	for key, element := range value.Elements() {
		if key.Type() != cty.String || key.IsNull() {
			return nil, rule
		}
		each := cty.ObjectVal(map[string]cty.Value{"key": key, "value": element})
		reps = append(reps, repetition{addr.withKey(key.AsString()), key.AsString(), map[string]cty.Value{eachRoot: each}})
	}
	return reps, ""
}

// checkDynamic sees the for_each of a dynamic block.
func checkDynamic(value cty.Value, expr hcl.Expression, _ *hcl.EvalContext) hcl.Diagnostics {
	if value.IsMarked() {
		return hcl.Diagnostics{errorf(expr.Range(), "Invalid for_each", sensitiveKeys)}
	}
	return nil
}

// collect returns what a reference to the whole block sees, given a result for each repetition.
func (n *node) collect(reps []repetition, instances []*result) *result {
	if !n.repeated() {
		return instances[0]
	}
	r := derived(cty.NilVal, instances, nil)
	r.byKey = make(map[string]*result, len(reps))
	for i, rep := range reps {
		r.byKey[rep.key] = instances[i]
	}
	value := func(instance *result) cty.Value { return instance.value }
	if n.forEach != nil {
		r.value = cty.ObjectVal(mapValues(r.byKey, value))
	} else {
		r.value = cty.TupleVal(mapSlice(instances, value))
	}
	return r
}
