package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// labelKey holds a nested block's label in JSON. No argument can have this name.
const labelKey = "@label"

// MarshalJSON writes an object with each known, non-null attribute, and an array for each kind
// of nested block. Of a sensitive value it writes only a digest.
func (v *Values) MarshalJSON() ([]byte, error) {
	object := map[string]json.RawMessage{}
	var err error
	if v.label != "" {
		if object[labelKey], err = json.Marshal(v.label); err != nil {
			return nil, err
		}
	}
	for _, field := range v.schema.Attrs {
		a := field.declaration()
		raw, err := marshalValue(v.attr(a))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", a.name, err)
		}
		if raw != nil {
			object[a.name] = raw
		}
	}
	for name, children := range v.blocks {
		if len(children) > 0 {
			if object[name], err = json.Marshal(children); err != nil {
				return nil, err
			}
		}
	}
	return json.Marshal(object)
}

// marshalValue returns nil for a value that is null or not wholly known.
func marshalValue(v cty.Value) (json.RawMessage, error) {
	switch {
	case v.IsNull():
		return nil, nil
	case v.IsMarked() && digestOf(v) != "":
		return json.Marshal(map[string]string{secretKey: digestOf(v)})
	case !v.IsMarked() && IsSensitive(v): // see markLike
		entries := map[string]json.RawMessage{}
		for key, entry := range v.AsValueMap() {
			raw, err := marshalValue(entry)
			if raw == nil {
				return nil, err
			}
			entries[key] = raw
		}
		return json.Marshal(entries)
	case !v.IsWhollyKnown():
		return nil, nil
	default:
		return ctyjson.Marshal(v, v.Type())
	}
}

// restore parses a stored value, in which digests may stand for sensitive parts.
func (a *attr) restore(stored cty.Value) (cty.Value, error) {
	digest := func(v cty.Value) (string, bool) {
		if !v.Type().Equals(cty.Object(map[string]cty.Type{secretKey: cty.String})) {
			return "", false
		}
		return v.GetAttr(secretKey).AsString(), true
	}
	if d, ok := digest(stored); ok && a.secret {
		return withheld(d, a.kind.ty), nil
	}
	if !a.secret || !a.kind.ty.IsMapType() || !stored.Type().IsObjectType() {
		return a.parse(stored)
	}
	entries, digests := stored.AsValueMap(), map[string]string{}
	for key, entry := range entries {
		if d, ok := digest(entry); ok {
			entries[key], digests[key] = cty.DynamicVal, d
		}
	}
	value, err := a.parse(cty.ObjectVal(entries))
	if err != nil {
		return value, err
	}
	return mapEntries(value, func(key string, entry cty.Value) cty.Value {
		if d, ok := digests[key]; ok {
			return withheld(d, entry.Type())
		}
		return entry
	}), nil
}

// Unmarshal reads what [Values.MarshalJSON] wrote. What the schema has gained since then gets its
// default, so a new argument is no change to an old resource.
func (b Block) Unmarshal(data []byte) (*Values, error) {
	var object map[string]json.RawMessage
	if err := json.Unmarshal(data, &object); err != nil {
		return nil, err
	}
	return b.fromJSON(object)
}

func (b Block) fromJSON(object map[string]json.RawMessage) (*Values, error) {
	v := b.Defaults()
	for _, field := range b.Attrs {
		a := field.declaration()
		raw, ok := object[a.name]
		if !ok && a.required {
			return nil, fmt.Errorf("%s is missing", a.name)
		}
		if !ok {
			continue
		}
		delete(object, a.name)
		var simple ctyjson.SimpleJSONValue
		err := json.Unmarshal(raw, &simple)
		if err == nil {
			var value cty.Value
			if value, err = a.restore(simple.Value); err == nil {
				v.set(a, value)
			}
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", a.name, err)
		}
	}
	for _, n := range b.Blocks {
		children, err := n.fromJSON(object[n.Name])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", n.Name, err)
		}
		if len(children) > 0 {
			v.blocks[n.Name] = children
		}
		delete(object, n.Name)
	}
	if len(object) > 0 {
		return nil, fmt.Errorf("this version of vlab does not know %q", slices.Sorted(maps.Keys(object))[0])
	}
	return v, nil
}

func (n *Nested) fromJSON(data json.RawMessage) ([]*Values, error) {
	var objects []map[string]json.RawMessage
	if data != nil {
		if err := json.Unmarshal(data, &objects); err != nil {
			return nil, err
		}
	}
	if n.Occurs == Sequence && len(objects) == 0 {
		return nil, errors.New("there is no block")
	}
	children := make([]*Values, len(objects))
	for i, object := range objects {
		var label string
		if raw, ok := object[labelKey]; ok {
			if err := json.Unmarshal(raw, &label); err != nil {
				return nil, err
			}
			delete(object, labelKey)
		}
		body, ok := n.body(label)
		if !ok {
			return nil, fmt.Errorf("this version of vlab does not know %q", label)
		}
		child, err := body.fromJSON(object)
		if err != nil {
			return nil, err
		}
		child.label, children[i] = label, child
	}
	return children, nil
}
