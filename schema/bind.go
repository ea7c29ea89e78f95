package schema

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"vlab/internal/phrase"
)

// Input sets variables from outside the lab: one by Name and Text, or all that a File assigns.
type Input struct {
	Name, Text string
	// File is JSON if its name ends in .json, and else HCL.
	File string
	// Ambient inputs, such as those from the environment, may be meant for another lab.
	Ambient bool
}

// Variables holds the values of a lab's variables.
type Variables struct {
	values map[string]cty.Value
	unset  []*variable
}

// Unset returns an error for each variable that has no value. [Config.Walk] skips what needs them.
func (vars Variables) Unset() hcl.Diagnostics {
	return mapSlice(vars.unset, func(v *variable) *hcl.Diagnostic {
		return errorf(v.header, "No value for var."+v.name, "It has no default. %s", v.howToSet())
	})
}

// UnsetNames returns the names of the variables that have no value, in order.
func (vars Variables) UnsetNames() []string {
	return mapSlice(vars.unset, func(v *variable) string { return v.name })
}

// Bind gives each variable the last of the inputs that sets it, or else its default. After an
// error the variables can still be walked, to find more errors.
func (c *Config) Bind(inputs []Input) (Variables, hcl.Diagnostics) {
	given, diags := c.assign(inputs)
	diags = append(diags, c.unpassed(inputs)...)
	vars := Variables{values: map[string]cty.Value{}}
	for _, v := range c.sortedVariables() {
		switch a, ok := given[v.name]; {
		case ok:
			vars.values[v.name] = a.value
		case v.fallback != nil:
			vars.values[v.name] = *v.fallback
		default:
			vars.values[v.name], vars.unset = v.unknown(), append(vars.unset, v)
		}
	}
	return vars, diags
}

func (c *Config) sortedVariables() []*variable {
	return slices.SortedFunc(maps.Values(c.root.variables), func(a, b *variable) int { return cmp.Compare(a.name, b.name) })
}

// assignment is the value that an input gives a variable. It is unknown after an error.
type assignment struct {
	value   cty.Value
	ambient bool
	diags   hcl.Diagnostics
}

// assign returns the last assignment to each variable. An invalid value that a later input
// overrides is no error.
func (c *Config) assign(inputs []Input) (map[string]assignment, hcl.Diagnostics) {
	var diags hcl.Diagnostics
	given := map[string]assignment{}
	if c.unreadable {
		return given, nil
	}
	undeclared := func(name string, at hcl.Range) {
		diags = append(diags, errorf(at, "Value for an undeclared variable",
			"The lab has no variable %q.%s", name, phrase.Suggest(name, slices.Sorted(maps.Keys(c.root.variables)))))
	}
	for _, in := range inputs {
		switch v := c.root.variables[in.Name]; {
		case in.File != "":
			attrs, fileDiags := c.readVarFile(in.File)
			diags = append(diags, fileDiags...)
			for name, a := range attrs {
				if v := c.root.variables[name]; v == nil {
					undeclared(name, a.NameRange)
				} else {
					value, valueDiags := v.evaluate(a.Expr)
					given[name] = assignment{value, in.Ambient, valueDiags}
				}
			}
		case v != nil:
			value, valueDiags := c.evaluateText(v, in.Text)
			given[in.Name] = assignment{value, in.Ambient, valueDiags}
		case !in.Ambient:
			undeclared(in.Name, hcl.Range{})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		diags = append(diags, given[name].diags...)
	}
	return given, Tidy(diags)
}

func (c *Config) readVarFile(name string) (hcl.Attributes, hcl.Diagnostics) {
	src, err := readLimited(name)
	if err != nil {
		return nil, hcl.Diagnostics{failure("Cannot read a var file", err)}
	}
	parse := parseFile
	if strings.HasSuffix(name, ".json") {
		parse = parseJSON
	}
	file, diags := parse(name, src)
	// A diagnostic would show lines of the file, and even one with a misspelt name may hold a secret.
	if !slices.ContainsFunc(c.sortedVariables(), func(v *variable) bool { return v.sensitive }) {
		c.folder.show(name, file)
	}
	var attrs hcl.Attributes
	if !diags.HasErrors() {
		if body := syntaxOf(file); body != nil {
			_ = guardAll(body, nil) // evaluation reports the flaws
		}
		attrs, diags = file.Body.JustAttributes()
	}
	return attrs, diags
}

// evaluateText takes text from the command line literally, unless the variable's type needs HCL.
func (c *Config) evaluateText(v *variable, text string) (cty.Value, hcl.Diagnostics) {
	if !v.takesExpression() {
		return v.evaluate(hcl.StaticExpr(cty.StringVal(text), v.header))
	}
	name := "<value for var." + v.name + ">"
	if !v.sensitive {
		c.folder.show(name, &hcl.File{Bytes: []byte(text)})
	}
	expr, diags := parseExpression(name, []byte(text))
	if diags.HasErrors() {
		return v.unknown(), v.censor(diags)
	}
	return v.evaluate(expr)
}
