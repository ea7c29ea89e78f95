package schema

import (
	"maps"
	"slices"
	"strings"
)

// Description is what a reference page says about an [Attr].
type Description struct {
	Name, Type, Doc string
	// Default is in HCL's notation, and empty if there is none.
	Default string

	Required, Replaces, Late, Secret bool
}

// Describe returns the declaration of an attribute.
func Describe(f Field) Description {
	a := f.declaration()
	d := Description{
		Name: a.name, Type: a.kind.name, Doc: a.doc,
		Required: a.required, Replaces: a.replaces, Late: a.late, Secret: a.secret,
	}
	if !a.fallback.IsNull() {
		d.Default = Format(a.fallback)
	}
	return d
}

// FunctionGroup lists the functions of one subject, each as "name(parameter, more...)".
type FunctionGroup struct {
	Title      string
	Signatures []string
}

// Functions returns all functions of the language.
func Functions() (groups []FunctionGroup) {
	for _, group := range functionGroups(nil, nil) {
		groups = append(groups, FunctionGroup{group.Title, mapSlice(slices.Sorted(maps.Keys(group.Functions)), func(name string) string {
			var params []string
			for _, p := range group.Functions[name].Params() {
				params = append(params, p.Name)
			}
			if p := group.Functions[name].VarParam(); p != nil {
				params = append(params, p.Name+"...")
			}
			return name + "(" + strings.Join(params, ", ") + ")"
		})})
	}
	return groups
}
