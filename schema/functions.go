package schema

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"vlab/internal/phrase"
	"vlab/schema/internal/funcs"
)

// functionGroups returns the language's functions. Only a call needs the folder and the scope, in
// which templates are evaluated.
func functionGroups(f *folder, scope *hcl.EvalContext) []funcs.Group {
	files := funcs.Files(f.read, f.exists, plainText)
	files.Functions["templatefile"] = templateFunc(f, scope)
	return append(funcs.Pure(maxCost, maxText), files, funcs.Group{Title: "Sensitive values", Functions: funcs.Table{
		"sensitive": markFunc(cty.DynamicPseudoType, func(v cty.Value) cty.Value {
			meterOf(scope).secrets.declared(v)
			return MarkSensitive(v)
		}),
		"issensitive": markFunc(cty.Bool, func(v cty.Value) cty.Value { return cty.BoolVal(IsSensitive(v)) }),
		"nonsensitive": markFunc(cty.DynamicPseudoType, func(v cty.Value) cty.Value {
			meterOf(scope).secrets.revealed(v)
			return unmarked(v)
		}),
	}})
}

func functions(f *folder, scope *hcl.EvalContext) funcs.Table {
	all := funcs.Table{}
	for _, group := range functionGroups(f, scope) {
		maps.Copy(all, group.Functions)
	}
	return all
}

// checkFunction finds a call that cannot work, also where try would hide it.
func checkFunction(call *hclsyntax.FunctionCallExpr, known funcs.Table) hcl.Diagnostics {
	var hint string
	switch _, ok := known[call.Name]; {
	case ok:
		return nil
	case known == nil:
		return hcl.Diagnostics{errorf(call.NameRange, "Function call not allowed", "This value must be written out.")}
	case call.Name == "templatefile":
		return hcl.Diagnostics{errorf(call.NameRange, "Function call not allowed", "A template cannot call templatefile. Pass it the text as a variable.")}
	case slices.Contains([]string{"timestamp", "plantimestamp", "uuid", "bcrypt", "abspath", "pathexpand"}, call.Name):
		hint = " Its result would depend on when or where vlab runs, and so would the plan. Use a variable."
	default:
		hint = phrase.Suggest(call.Name, slices.Sorted(maps.Keys(known)))
	}
	return hcl.Diagnostics{errorf(call.NameRange, "Call to unknown function", "There is no function %q.%s", call.Name, hint)}
}

func markFunc(result cty.Type, f func(cty.Value) cty.Value) function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{{
			Name: "value", Type: cty.DynamicPseudoType, AllowNull: true, AllowUnknown: true, AllowDynamicType: true, AllowMarked: true,
		}},
		Type: function.StaticReturnType(result),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) { return f(args[0]), nil },
	})
}

// templateFunc gives a template no templatefile, so none can recurse.
func templateFunc(f *folder, outer *hcl.EvalContext) function.Function {
	var inner funcs.Table
	parsed := map[string]hcl.Expression{}
	parse := func(name string) (hcl.Expression, error) {
		if inner == nil {
			inner = maps.Clone(outer.Functions)
			delete(inner, "templatefile")
		}
		if template, ok := parsed[name]; ok {
			return template, nil
		}
		data, err := f.read(name)
		if err != nil {
			return nil, function.NewArgError(0, err)
		}
		template, diags := parseTemplate(name, plainText(data), inner)
		if diags.HasErrors() {
			return nil, funcs.Clause(diags)
		}
		parsed[name] = template
		return template, nil
	}
	return function.New(&function.Spec{
		Params: []function.Parameter{{Name: "path", Type: cty.String}, {Name: "vars", Type: cty.DynamicPseudoType, AllowMarked: true}},
		Type:   function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			if ty := args[1].Type(); !ty.IsMapType() && !ty.IsObjectType() {
				return cty.NilVal, function.NewArgErrorf(1, "a map is required, such as { name = value }")
			}
			template, err := parse(args[0].AsString())
			if err != nil {
				return cty.NilVal, err
			}
			scope := outer.NewChild()
			// The variables keep their marks, so that the redactor hears what the template computes from them.
			vars, marks := args[1].Unmark()
			scope.Variables = mapValues(vars.AsValueMap(), func(v cty.Value) cty.Value { return v.WithMarks(marks) })
			delete(scope.Variables, meterName)
			value, diags := template.Value(scope)
			if IsSensitive(args[1]) {
				value = MarkSensitive(value)
			}
			return value, funcs.Clause(diags)
		},
	})
}
