package view

import (
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"vlab/plan"
	"vlab/schema"
)

// State prints each resource with its arguments and computed values, and the outputs.
func (u *UI) State(state *plan.State) {
	if len(state.Lab.All()) == 0 && len(state.Outputs) == 0 {
		u.out.print("The state is empty.\n")
		return
	}
	u.Resources(state.Lab.All())
	u.titledOutputs(state.Outputs)
}

// Resources prints resources with their arguments and computed values.
func (u *UI) Resources(all []*plan.Resource) { u.out.print(strings.Join(each(all, u.resource), "\n")) }

// Addresses prints the address of each resource on a line of its own.
func (u *UI) Addresses(all []*plan.Resource) {
	for _, r := range all {
		u.out.print(r.Addr.String() + "\n")
	}
}

// Forgotten says what has been taken out of the state.
func (u *UI) Forgotten(addrs []schema.Addr) {
	for _, addr := range addrs {
		u.out.print("Forgot " + addr.String() + "\n")
	}
	u.err.print("Nothing was deleted. vlab doctor -prune removes the clusters that no state has.\n")
}

func (u *UI) resource(r *plan.Resource) string {
	head := u.out.paint(bold, r.Addr.String())
	if r.Status != plan.Ready {
		head += "   " + u.out.paint(yellow, string(r.Status))
	}
	rows, computed := [][]string{{"id", r.ID}}, r.Computed.Settings()
	args := slices.DeleteFunc(r.Args.Settings(), func(arg schema.Setting) bool {
		return slices.ContainsFunc(computed, func(s schema.Setting) bool { return s.Path == arg.Path })
	})
	for _, s := range append(args, computed...) {
		rows = append(rows, []string{s.Path, s.Text})
	}
	return head + "\n" + table("    ", rows)
}

// StateJSON prints the state in the form in which it is stored.
func (u *UI) StateJSON(state *plan.State) { printJSON(u, state) }

// Outputs prints outputs as HCL assignments.
func (u *UI) Outputs(outputs map[string]cty.Value) {
	outputs = u.redactOutputs(outputs)
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		u.out.print(name + " = " + outputText(outputs[name]) + "\n")
	}
}

func (u *UI) titledOutputs(outputs map[string]cty.Value) {
	if len(outputs) > 0 {
		u.out.print("\n" + u.out.paint(bold, "Outputs:") + "\n")
		u.Outputs(outputs)
	}
}

// redactOutputs is for a Secret's value, which has no mark.
func (u *UI) redactOutputs(outputs map[string]cty.Value) map[string]cty.Value {
	clean := map[string]cty.Value{}
	for name, value := range outputs {
		clean[name] = schema.Redact(value, u.redactor.Value)
	}
	return clean
}

// outputText hides the whole of a value of which any part is sensitive.
func outputText(value cty.Value) string {
	if schema.IsSensitive(value) {
		return schema.SensitiveText
	}
	return schema.Format(value)
}

type outputJSON struct {
	Sensitive bool                     `json:"sensitive"`
	Type      *cty.Type                `json:"type,omitempty"`
	Value     *ctyjson.SimpleJSONValue `json:"value,omitempty"`
}

func outputsToJSON(outputs map[string]cty.Value, reveal bool) map[string]outputJSON {
	all := map[string]outputJSON{}
	for name, value := range outputs {
		output := outputJSON{Sensitive: schema.IsSensitive(value)}
		if value, _ = value.UnmarkDeep(); reveal || !output.Sensitive {
			output.Type, output.Value = new(value.Type()), &ctyjson.SimpleJSONValue{Value: value}
		}
		all[name] = output
	}
	return all
}

// OutputsJSON prints outputs in the shape that Terraform gives them, sensitive ones included.
func (u *UI) OutputsJSON(outputs map[string]cty.Value) { printJSON(u, outputsToJSON(outputs, true)) }

// ValueJSON prints one value.
func (u *UI) ValueJSON(value cty.Value) { printJSON(u, ctyjson.SimpleJSONValue{Value: value}) }
