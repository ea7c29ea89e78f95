package plan

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"vlab/schema"
)

// OutputChange is an output that is added, changed or removed. The missing side is [cty.NilVal].
type OutputChange struct {
	Name     string
	Old, New cty.Value
}

// evaluate walks the configuration again. Each resource has its values from current if it is ready
// there, and else those of the state or, failing that, as many as the configuration tells.
func (p *Plan) evaluate(current *Lab, see func(*schema.Instance)) (map[string]cty.Value, hcl.Diagnostics) {
	return p.config.Walk(p.vars, func(inst *schema.Instance) hcl.Diagnostics {
		see(inst)
		for _, lab := range []*Lab{current, p.state.Lab, p.whole} {
			if r := lab.Get(inst.Addr); r != nil && r.Status == Ready {
				inst.ID, inst.Args, inst.Computed = r.ID, r.Args, r.Computed
				break
			}
		}
		return nil
	})
}

func known(outputs map[string]cty.Value) map[string]cty.Value {
	maps.DeleteFunc(outputs, func(_ string, value cty.Value) bool { return !value.IsWhollyKnown() })
	return outputs
}

func diffOutputs(stored, planned map[string]cty.Value) []OutputChange {
	names := slices.Concat(slices.Collect(maps.Keys(stored)), slices.Collect(maps.Keys(planned)))
	slices.Sort(names)
	var changes []OutputChange
	for _, name := range slices.Compact(names) {
		before, wasThere := stored[name]
		after, isThere := planned[name]
		if !wasThere || !isThere || !after.IsWhollyKnown() || !sameOutput(before, after) {
			changes = append(changes, OutputChange{name, before, after})
		}
	}
	return changes
}

func sameOutput(a, b cty.Value) bool {
	return schema.IsSensitive(a) == schema.IsSensitive(b) && schema.Digest(a) == schema.Digest(b)
}

// outputJSON is a stored output. In state.json, a sensitive one has neither value nor type.
type outputJSON struct {
	Value     json.RawMessage `json:"value,omitempty"`
	Type      *cty.Type       `json:"type,omitempty"`
	Sensitive bool            `json:"sensitive,omitempty"`
}

func encodeOutput(value cty.Value) (outputJSON, error) {
	value, _ = value.UnmarkDeep()
	raw, err := ctyjson.Marshal(value, value.Type())
	return outputJSON{Value: raw, Type: new(value.Type())}, err
}

func (o outputJSON) decode() (cty.Value, error) {
	if o.Type == nil {
		return cty.NilVal, errors.New("it has no type")
	}
	return ctyjson.Unmarshal(o.Value, *o.Type)
}
