package schema

import (
	"encoding/json"
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// storedVariable has one of its fields.
type storedVariable struct {
	// Value includes its type.
	Value  json.RawMessage `json:"value,omitempty"`
	Digest string          `json:"digest,omitempty"`
}

// MarshalJSON stores the variables for [Config.Rebind]. Of a sensitive one it keeps only a digest.
func (vars Variables) MarshalJSON() ([]byte, error) {
	stored := map[string]storedVariable{}
	for name, value := range vars.values {
		switch {
		case !value.IsWhollyKnown():
		case IsSensitive(value):
			stored[name] = storedVariable{Digest: Digest(value)}
		default:
			raw, err := ctyjson.Marshal(value, cty.DynamicPseudoType)
			if err != nil {
				return nil, fmt.Errorf("var.%s: %w", name, err)
			}
			stored[name] = storedVariable{Value: raw}
		}
	}
	return json.Marshal(stored)
}

// Rebind gives the variables the values that [Variables.MarshalJSON] stored. Sensitive ones must
// come from the inputs again, and be the same. An input that asks for another value than the stored
// one is an error, unless it is ambient.
func (c *Config) Rebind(data []byte, inputs []Input) (Variables, hcl.Diagnostics) {
	var stored map[string]storedVariable
	if err := json.Unmarshal(data, &stored); err != nil {
		return Variables{}, hcl.Diagnostics{failure("Cannot read the saved variables", err)}
	}
	given, diags := c.assign(inputs)
	vars := Variables{values: map[string]cty.Value{}}
	for _, v := range c.sortedVariables() {
		value, problem := v.restore(stored[v.name], given)
		if problem != "" {
			value = v.unknown()
			diags = append(diags, errorf(v.header, "Cannot restore var."+v.name, "%s", problem))
		}
		vars.values[v.name] = value
	}
	return vars, diags
}

func (v *variable) restore(stored storedVariable, given map[string]assignment) (_ cty.Value, problem string) {
	const differs = "The plan was saved with another value. Use that one, or plan again."
	now, set := given[v.name]
	if stored.Digest == "" {
		value, err := ctyjson.Unmarshal(stored.Value, cty.DynamicPseudoType)
		if err != nil {
			return value, "The saved plan has no valid value for it. Plan again."
		}
		if set && !now.ambient && now.value.IsKnown() && Format(now.value) != Format(value) {
			return value, differs
		}
		return value, ""
	}
	if !set && v.fallback != nil {
		now.value = *v.fallback
	}
	switch {
	case now.value != cty.NilVal && (!now.value.IsKnown() || Digest(now.value) == stored.Digest):
		return now.value, ""
	case set:
		return now.value, differs
	default:
		return now.value, "It is sensitive, so a saved plan does not hold it. " + v.howToSet()
	}
}
