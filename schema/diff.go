package schema

import (
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// UnknownText stands for a value that only apply will tell.
const UnknownText = "(known after apply)"

// Setting is one leaf of a block's values, such as worker["east"].zone.
type Setting struct {
	Path string
	// Text is the value as a person would write it.
	Text string
	// ID is the ID of the resource that Text names, if it does.
	ID string
	// Digest stands for a sensitive value, whose Text is [SensitiveText].
	Digest string
	// Unknown is set if the value, or the ID, is known only after apply.
	Unknown bool
	Origin  Origin
	// Block is the path of the written block around the setting, if all in that block is a default.
	Block string

	field    string // the top-level argument or block that Path starts with
	replaces bool
}

// In reports whether the setting is, or lies inside, the top-level argument or block of that name.
func (s Setting) In(name string) bool { return s.field == name }

// Settings returns all leaves that are not null, in the schema's order.
func (v *Values) Settings() []Setting { return v.settingsIn(nil) }

// settingsIn uses the room in an empty slice.
func (v *Values) settingsIn(room []Setting) []Setting {
	if v == nil {
		return nil
	}
	all := v.appendSettings(room, "", "")
	if v.scope == nil { // a state does not keep what was written
		for i := range all {
			all[i] = all[i].value()
		}
	}
	return all
}

// value leaves out where the setting comes from, which is no part of a change.
func (s Setting) value() Setting {
	s.Origin, s.Block = Written, ""
	return s
}

func (v *Values) appendSettings(all []Setting, prefix, field string) []Setting {
	top := func(name string) string {
		if field == "" {
			return name
		}
		return field
	}
	for _, f := range v.schema.Attrs {
		a := f.declaration()
		if value := v.attr(a); !value.IsNull() {
			all = a.appendSettings(all, Setting{Path: prefix + a.name, Origin: v.origin(a.name), field: top(a.name), replaces: a.replaces}, value)
		}
	}
	for _, n := range v.schema.Blocks {
		seen := map[string]int{}
		for position, child := range v.blocks[n.Name] {
			path := prefix + n.Name
			if n.Label != "" {
				path += "[" + strconv.Quote(child.label) + "]"
			}
			i := seen[child.label]
			if n.Occurs == Sequence {
				i = position
			}
			if i > 0 || n.Label == "" && n.Occurs == Many {
				path += "[" + strconv.Itoa(i) + "]"
			}
			seen[child.label]++
			before := len(all)
			all = child.appendSettings(all, path+".", top(n.Name))
			switch inner := all[before:]; {
			case n.Occurs.defaulted():
			case len(inner) == 0:
				all = append(all, Setting{Path: path, Text: "{}", field: top(n.Name)})
			case !slices.ContainsFunc(inner, func(s Setting) bool { return s.Origin != Default || s.Block != "" }):
				for i := range inner {
					inner[i].Block = path
				}
			}
		}
	}
	return all
}

func (a *attr) appendSettings(all []Setting, s Setting, v cty.Value) []Setting {
	switch {
	case v.IsNull():
		return all
	case v.IsMarked():
		s.Text, s.Digest = SensitiveText, digestOf(v)
		s.Unknown = s.Digest == ""
	case isRef(v):
		s.Text = v.GetAttr(addrAttr).AsString()
		if id := v.GetAttr(idAttr); id.IsKnown() {
			s.ID = id.AsString()
		} else {
			s.Unknown = true
		}
	case v.IsKnown() && (v.Type().IsMapType() || a.kind.refs && v.Type().IsListType()):
		single := v.Type().IsListType() && v.LengthInt() == 1
		for key, element := range v.Elements() {
			leaf := s
			if !single {
				leaf.Path += "[" + Format(key) + "]"
			}
			all = a.appendSettings(all, leaf, element)
		}
		return all
	case !v.IsWhollyKnown():
		s.Text, s.Unknown = UnknownText, true
	case a.kind.bare:
		s.Text = v.AsString()
	default:
		s.Text = Format(v)
	}
	return append(all, s)
}

// Format writes a value on one line, in HCL's notation. It masks the parts that are sensitive.
func Format(v cty.Value) string {
	switch ty := v.Type(); {
	case v.IsMarked():
		return SensitiveText
	case !v.IsKnown():
		return UnknownText
	case v.IsNull():
		return "null"
	case ty == cty.String:
		return strconv.Quote(v.AsString())
	case ty == cty.Bool:
		return strconv.FormatBool(v.True())
	case ty == cty.Number:
		if n, accuracy := v.AsBigFloat().Int64(); accuracy == 0 {
			return strconv.FormatInt(n, 10)
		}
		f, _ := v.AsBigFloat().Float64()
		return strconv.FormatFloat(f, 'f', -1, 64)
	case ty.IsMapType() || ty.IsObjectType():
		var items []string
		for key, element := range v.Elements() {
			items = append(items, Format(key)+" = "+Format(element))
		}
		if len(items) == 0 {
			return "{}"
		}
		return "{ " + strings.Join(items, ", ") + " }"
	default:
		return "[" + strings.Join(mapSlice(v.AsValueSlice(), Format), ", ") + "]"
	}
}

// Difference is a setting that was added, removed or changed. The missing side has no Text.
type Difference struct {
	Old, New Setting
	// Status is set for a line that describes the resource as planned, such as an override of the user's manifest. Its two
	// sides are then no before and after, and Status says how it compares with the resource's past.
	Status Status
}

// Status is that of a [Difference].
type Status string

// The statuses. A line is Unrecorded if the state does not say whether the resource had it.
const (
	Added      Status = "new"
	Changed    Status = "changed"
	Unchanged  Status = "unchanged"
	Dropped    Status = "dropped"
	Unrecorded Status = "unrecorded"
)

// Setting returns the side that exists, the new one if both do.
func (d Difference) Setting() Setting {
	if d.New.Path != "" {
		return d.New
	}
	return d.Old
}

// Replaces reports whether the change cannot be made in place.
func (d Difference) Replaces() bool { return d.Setting().replaces }

// Diff compares two sets of values of one schema. An unknown value differs from every other.
func Diff(before, after *Values) []Difference {
	olds := before.Settings()
	byPath := make(map[string]Setting, len(olds))
	for _, s := range olds {
		byPath[s.Path] = s
	}
	var diffs []Difference
	news := after.settingsIn(make([]Setting, 0, 32)) // on the stack, and enough for most
	if len(news) > len(olds) {
		diffs = make([]Difference, 0, len(news)-len(olds))
	}
	for _, s := range news {
		if old := byPath[s.Path]; old.value() != s.value() || s.Unknown {
			diffs = append(diffs, Difference{Old: old, New: s})
		}
		delete(byPath, s.Path)
	}
	for _, s := range olds {
		if _, removed := byPath[s.Path]; removed {
			diffs = append(diffs, Difference{Old: s})
		}
	}
	return diffs
}
