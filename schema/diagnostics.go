package schema

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"vlab/internal/phrase"
)

func errorf(at hcl.Range, summary, format string, args ...any) *hcl.Diagnostic {
	d := &hcl.Diagnostic{Severity: hcl.DiagError, Summary: summary, Detail: fmt.Sprintf(format, args...)}
	if at.Filename != "" {
		d.Subject = &at
	}
	return d
}

// failure is an error that has no place in the HCL.
func failure(summary string, err error) *hcl.Diagnostic {
	return errorf(hcl.Range{}, summary, "%s", phrase.Sentence(err))
}

// FirstError returns nil if there are only warnings.
func FirstError(diags hcl.Diagnostics) *hcl.Diagnostic {
	for _, d := range diags {
		if d.Severity == hcl.DiagError {
			return d
		}
	}
	return nil
}

// Tidy sorts diagnostics by position and drops repeats, as from each instance of a block.
func Tidy(diags hcl.Diagnostics) hcl.Diagnostics {
	subject := func(d *hcl.Diagnostic) hcl.Range {
		if d.Subject == nil {
			return hcl.Range{}
		}
		return *d.Subject
	}
	var tidy hcl.Diagnostics
	seen := map[string]bool{}
	for _, d := range diags {
		if text := d.Error(); !seen[text] {
			seen[text], tidy = true, append(tidy, d)
		}
	}
	slices.SortStableFunc(tidy, func(a, b *hcl.Diagnostic) int { return compareRanges(subject(a), subject(b)) })
	return tidy
}

func compareRanges(a, b hcl.Range) int {
	return cmp.Or(cmp.Compare(a.Filename, b.Filename), cmp.Compare(a.Start.Byte, b.Start.Byte))
}

const withheldDetail = "The details are not shown, because they could give away a sensitive value."

// explain improves the errors from evaluating expr.
func explain(expr hclsyntax.Expression, scope *hcl.EvalContext, diags hcl.Diagnostics) hcl.Diagnostics {
	diags = Tidy(diags)
	diags = diags[:min(len(diags), maxFailures)]
	secret := usesSensitive(expr, scope)
	for _, d := range diags {
		// Some of cty's functions panic where there is no answer, as for log(-1, 2), and attach the stack.
		if call, _, panicked := strings.Cut(d.Detail, "panic in function implementation"); panicked {
			d.Detail = call + "it has no result for these arguments."
		}
		switch d.Summary {
		case "Unsupported attribute", "Invalid index", "Missing map element":
			d.Detail += suggestStep(expr, scope, *d.Subject)
		case "Not enough function arguments", "Too many function arguments", "Invalid operand":
			// HCL quotes no value in these.
		default:
			if secret {
				d.Detail = withheldDetail
			}
		}
		// Inside a for expression the elements of a sensitive collection have lost their mark.
		if secret {
			d.Expression, d.EvalContext = nil, nil
		}
	}
	return diags
}

func usesSensitive(expr hclsyntax.Expression, scope *hcl.EvalContext) (found bool) {
	visit(expr, func(call *hclsyntax.FunctionCallExpr) { found = found || call.Name == "sensitive" })
	return found || slices.ContainsFunc(expr.Variables(), func(t hcl.Traversal) bool {
		for ; len(t) > 0; t = t[:len(t)-1] {
			if value, diags := t.TraverseAbs(scope); !diags.HasErrors() {
				return IsSensitive(value)
			}
		}
		return false
	})
}

// visit calls f for each node of type T, parents first.
func visit[T hclsyntax.Node](root hclsyntax.Node, f func(T)) {
	_ = hclsyntax.VisitAll(root, func(n hclsyntax.Node) hcl.Diagnostics { // it returns only what we do
		if n, ok := n.(T); ok {
			f(n)
		}
		return nil
	})
}

// suggestStep returns a "did you mean" for the step of a traversal that failed at a place.
func suggestStep(expr hclsyntax.Expression, scope *hcl.EvalContext, at hcl.Range) (hint string) {
	evaluate := func(e hclsyntax.Expression) cty.Value {
		value, _ := e.Value(scope) // unknown after an error
		return value
	}
	// The first element stands for all that a loop or a splat goes through.
	items := map[hclsyntax.Expression]cty.Value{}
	visit(expr, func(e hclsyntax.Expression) {
		if !e.Range().Overlaps(at) && !isSplatOver(e, at) {
			return
		}
		switch e := e.(type) {
		case *hclsyntax.ForExpr:
			first := firstElement(evaluate(e.CollExpr))
			scope = scope.NewChild()
			scope.Variables = map[string]cty.Value{e.KeyVar: cty.DynamicVal, e.ValVar: first}
		case *hclsyntax.SplatExpr:
			items[e.Item] = firstElement(evaluate(e.Source))
		case *hclsyntax.ScopeTraversalExpr:
			root, _ := e.Traversal[:1].TraverseAbs(scope) // unknown after an error
			hint += suggestIn(root, e.Traversal[1:], at)
		case *hclsyntax.RelativeTraversalExpr:
			source, ok := items[e.Source]
			if !ok {
				source = evaluate(e.Source)
			}
			hint += suggestIn(source, e.Traversal, at)
		}
	})
	return hint
}

func isSplatOver(e hclsyntax.Expression, at hcl.Range) bool {
	splat, ok := e.(*hclsyntax.SplatExpr)
	return ok && splat.Each.Range().Overlaps(at)
}

func firstElement(v cty.Value) cty.Value {
	if !v.IsMarked() && v.IsKnown() && !v.IsNull() && v.CanIterateElements() {
		for _, element := range v.Elements() {
			return element
		}
	}
	return cty.DynamicVal
}

func suggestIn(v cty.Value, steps hcl.Traversal, at hcl.Range) string {
	i := slices.IndexFunc(steps, func(step hcl.Traverser) bool { return step.SourceRange() == at })
	if i < 0 {
		return ""
	}
	v, _ = steps[:i].TraverseRel(v) // unknown after an error
	name, ok := stepName(steps[i])
	if !ok || v.IsMarked() || !v.IsKnown() || v.IsNull() || !v.Type().IsObjectType() && !v.Type().IsMapType() {
		return ""
	}
	keys := slices.Sorted(maps.Keys(v.AsValueMap()))
	if first := firstElement(v); !isRef(v) && isRef(first) && first.Type().HasAttribute(name) {
		return fmt.Sprintf(" Pick an instance first, as in [%q].%s.", keys[0], name)
	}
	return phrase.Suggest(name, keys)
}

// stepName returns the name in .name or ["name"].
func stepName(step hcl.Traverser) (string, bool) {
	switch step := step.(type) {
	case hcl.TraverseAttr:
		return step.Name, true
	case hcl.TraverseIndex:
		if step.Key.Type() == cty.String {
			return step.Key.AsString(), true
		}
	}
	return "", false
}
