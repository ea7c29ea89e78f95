package schema

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"vlab/internal/mutate"
)

func seedLabs() []string {
	labs := []string{fullLab, savedLab, twoBoxes + `
		variable "s" {
		  type      = object({ a = optional(string, "x") })
		  default   = {}
		  sensitive = true
		  validation {
		    condition     = var.s.a != ""
		    error_message = "Empty."
		  }
		}
		module "m" {
		  source     = "./site"
		  for_each   = box.b
		  box        = each.value
		  depends_on = [box.d[0]]
		}
		box "d" {
		  count = 2
		  files = [var.s.a]
		  dynamic "disk" {
		    for_each = { for k, b in box.b : k => b.size if k != "" }
		    iterator = d
		    labels   = [d.key]
		    content { zone = "%{ if d.value > count.index }a%{ endif }" }
		  }
		}
		app "a" {
		  box = box.d[0]
		  env = { a = var.s.a, b = module.m["x"].app.id }
		}
		output "o" { value = [values(module.m)[*].verdict, box.d[*].size] }` + siteModule}
	var calls strings.Builder
	for i, expr := range slices.Sorted(maps.Keys(functionCases)) {
		calls.WriteString(strings.NewReplacer("«", "sensitive(", "»", ")").Replace(expr) + ",\n")
		if i%20 == 0 {
			labs = append(labs, "box \"b\" {}\nlocals {\na = [\n"+calls.String()+"]\n}"+functionFiles)
			calls.Reset()
		}
	}
	return labs
}

// survive does to a lab all that a plan does, and reports whether it had errors.
func survive(t *testing.T, lab, text string) bool {
	t.Helper()
	defer func() {
		if t.Failed() {
			t.Logf("the lab:\n%s", lab)
		}
	}()
	o := run(lab, Input{Name: "s", Text: text, Ambient: true})
	if printed := o.printed(); strings.Contains(printed, "panic in function") {
		t.Error(printed)
	}
	for _, inst := range o.instances {
		inst.Args.SetIDs(Addr.String)
		back, _ := stored(t, inst.Args)
		if diffs := Diff(back, inst.Args); inst.Args.Known() && len(diffs) > 0 {
			t.Errorf("%s changes by being stored: %v", inst.Addr, diffs)
		}
		equal(t, mustAddr(t, inst.Addr.String()), inst.Addr)
	}
	for _, value := range o.outputs {
		Format(value)
	}
	if _, err := json.Marshal(o.vars); err != nil {
		t.Error(err)
	}
	if layout, diags := LayOutStream("main.hcl", bytes.NewReader(filesOf(lab)["main.hcl"])); !diags.HasErrors() {
		if _, diags := parseFile("main.hcl", layout.After); diags.HasErrors() {
			t.Errorf("formatting breaks it: %v", diags)
		}
	}
	return o.diags.HasErrors()
}

func TestMutatedLabsNeverPanic(t *testing.T) {
	if testing.Short() {
		t.Skip("it is long, and starts no goroutine")
	}
	for _, seed := range seedLabs() {
		run(seed).valid(t)
		refused := 0
		const mutants = 400
		for lab := range mutate.HCL(seed, mutants) {
			if survive(t, lab, "{}") {
				refused++
			}
		}
		if refused == 0 || refused == mutants {
			t.Errorf("%d of %d mutants were refused, so they do not reach both outcomes:\n%s", refused, mutants, seed)
		}
	}
}

func FuzzLab(f *testing.F) {
	for _, lab := range seedLabs() {
		f.Add(lab, `{ a = "b" }`)
	}
	f.Fuzz(func(t *testing.T, lab, text string) { survive(t, lab, text) })
}

func FuzzParseAddr(f *testing.F) {
	f.Add(`module.m["a.b"].module.n[1].box.b["\"]"]`)
	f.Fuzz(func(t *testing.T, s string) {
		if addr, err := ParseAddr(s); err == nil {
			again := mustAddr(t, addr.String())
			equal(t, again, addr)
			equal(t, addr.Covers(again) && addr.Compare(again) == 0, true)
		}
	})
}
