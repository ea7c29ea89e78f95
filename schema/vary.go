package schema

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"vlab/internal/phrase"
)

// VariablePrefix sets the name of a variable apart from the path of an argument.
const VariablePrefix = "var."

// setting is where a path leads: to an argument, or to one key of an argument that is a map.
type setting struct {
	owner *Values
	field Field
	key   string
}

// find follows a path such as "lease_duration", "bgp.hold_time" or "env.vip_arp".
func (v *Values) find(path string) (setting, error) {
	name, rest, nested := strings.Cut(path, ".")
	for _, n := range v.schema.Blocks {
		switch {
		case n.Name != name:
		case len(n.All(v)) != 1:
			return setting{}, fmt.Errorf("it needs exactly one %s block", name)
		case !nested:
			return setting{}, fmt.Errorf(`%s is a block. Name an argument in it, as "%[1]s.NAME"`, name)
		default:
			return n.One(v).find(rest)
		}
	}
	for _, field := range v.schema.Attrs {
		a := field.declaration()
		switch {
		case a.name != name:
		case a.replaces:
			return setting{}, fmt.Errorf("%s cannot change in place", name)
		case a.kind.ty.IsMapType() && rest == "":
			return setting{}, fmt.Errorf(`%s is a map. Name a key in it, as "%[1]s.KEY"`, name)
		case a.kind.ty.IsMapType() && (v.attr(a).IsMarked() || !v.attr(a).IsKnown()):
			return setting{}, fmt.Errorf("%s is sensitive as a whole, or known only after apply", name)
		case !a.kind.ty.IsMapType() && nested:
			return setting{}, fmt.Errorf("%s has no parts", name)
		case a.kind.ty.IsListType() || a.kind.ty.IsObjectType():
			return setting{}, fmt.Errorf("%s is a %s. Set it from a variable, and vary that", name, a.kind.name)
		default:
			return setting{v, field, rest}, nil
		}
	}
	names := slices.Concat(mapSlice(v.schema.Blocks, func(n *Nested) string { return n.Name }),
		mapSlice(v.schema.Attrs, func(f Field) string { return f.declaration().name }))
	return setting{}, fmt.Errorf("there is no argument %q.%s", name, phrase.Suggest(name, names))
}

// CanOverride says why [Values.Override] would refuse a path with any value, or returns nil.
func (v *Values) CanOverride(path string) error {
	_, err := v.find(path)
	return err
}

// Override sets what a path leads to, as if the HCL had the text there in quotes. The path is that of an
// argument, perhaps in a nested block, or of a key in a map: "bgp.hold_time", "env.vip_arp".
func (v *Values) Override(path, text string) error {
	s, err := v.find(path)
	if err != nil {
		return err
	}
	a, written := s.field.declaration(), cty.StringVal(text)
	if s.key != "" {
		entries := map[string]cty.Value{}
		if old := s.owner.attr(a); !old.IsNull() {
			maps.Copy(entries, old.AsValueMap())
		}
		entries[s.key] = written
		written = cty.ObjectVal(entries)
	}
	value, err := a.decode(written)
	if err != nil {
		return err
	}
	s.owner.set(a, value)
	s.owner.setOrigin(a.name, Written)
	return nil
}

// CanOverride says why [Config.Override] would refuse a variable with any value, or returns nil.
func (c *Config) CanOverride(name string) error {
	switch v := c.root.variables[name]; {
	case v == nil:
		return fmt.Errorf("the lab has no variable %q.%s", name, phrase.Suggest(name, slices.Sorted(maps.Keys(c.root.variables))))
	case v.sensitive:
		return errors.New("the variable is sensitive, and results would show its values")
	default:
		return nil
	}
}

// Override returns the variables with one of them set as -var would set it.
func (c *Config) Override(vars Variables, name, text string) (Variables, hcl.Diagnostics) {
	if err := c.CanOverride(name); err != nil {
		return vars, hcl.Diagnostics{failure("Cannot set var."+name, err)}
	}
	value, diags := c.evaluateText(c.root.variables[name], text)
	vars.values = maps.Clone(vars.values)
	vars.values[name] = value
	return vars, diags
}

// TakesExpression reports whether [Config.Override] reads a variable's text as HCL, and not as a string.
func (c *Config) TakesExpression(name string) bool {
	v := c.root.variables[name]
	return v != nil && v.takesExpression()
}
