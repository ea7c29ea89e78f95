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
	u.out.print(strings.Join(each(state.Lab.All(), u.resource), "\n"))
	u.Outcome(nil, state.Outputs)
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

// StateJSON prints the state as it is stored.
func (u *UI) StateJSON(state *plan.State) { printJSON(u, state) }

// Outputs prints outputs as HCL assignments.
func (u *UI) Outputs(outputs map[string]cty.Value) {
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		u.out.print(name + " = " + schema.Format(outputs[name]) + "\n")
	}
}

// OutputsJSON prints outputs in the shape that Terraform gives them.
func (u *UI) OutputsJSON(outputs map[string]cty.Value) {
	type output struct {
		Type  cty.Type                `json:"type"`
		Value ctyjson.SimpleJSONValue `json:"value"`
	}
	all := map[string]output{}
	for name, value := range outputs {
		all[name] = output{value.Type(), ctyjson.SimpleJSONValue{Value: value}}
	}
	printJSON(u, all)
}

// ValueJSON prints one value.
func (u *UI) ValueJSON(value cty.Value) { printJSON(u, ctyjson.SimpleJSONValue{Value: value}) }
