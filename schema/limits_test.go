package schema

import (
	"fmt"
	"strings"
	"testing"
)

// lines repeats a format, with each number from 1 to n and the one before it.
func lines(n int, format string) string {
	var b strings.Builder
	for i := 1; i <= n; i++ {
		fmt.Fprintf(&b, format+"\n", i, i-1)
	}
	return b.String()
}

func moduleChain(depth, calls int) string {
	var lab strings.Builder
	for i, up := 0, "."; i < depth; i, up = i+1, ".." {
		lab.WriteString(lines(calls, fmt.Sprintf(`module "m%%[1]d" { source = "%s/%d" }`, up, i)))
		fmt.Fprintf(&lab, "-- %d/main.hcl --\n", i)
	}
	return lab.String() + `box "b" {}`
}

// excessiveLabs has labs that are past a limit, and what vlab says to each.
func excessiveLabs() map[string]struct{ lab, want string } {
	local := func(expr string) string { return "locals {\n  a = " + expr + "\n}" }
	const costly, large = "Expression too large", "larger than the limit"
	return map[string]struct{ lab, want string }{
		"count":               {`box "b" { count = 1e9 }`, "from 0 to 100000"},
		"splats":              {local("a" + strings.Repeat("[*]", 300_000)), "Nested too deeply"},
		"counts together":     {"box \"a\" { count = 100000 }\nbox \"b\" {}", "Too many instances"},
		"counts in modules":   {"module \"m\" {\nsource = \"./m\"\ncount = 1000\nn = 1000\n}\n-- m/main.hcl --\nvariable \"n\" {}\nbox \"b\" { count = var.n }", "Too many instances"},
		"module depth":        {moduleChain(maxModuleDepth+1, 1), "16 deep at most"},
		"module fan-out":      {moduleChain(10, 10), "Too many blocks"},
		"brackets":            {local(strings.Repeat("[", 500_000)), "Nested too deeply"},
		"blocks":              {strings.Repeat("a {\n", 1000), "Nested too deeply"},
		"templates":           {local(strings.Repeat(`"${`, 1000)), "Nested too deeply"},
		"template directives": {local(`"` + strings.Repeat(`%{if true}`, 20_000) + strings.Repeat(`%{endif}`, 20_000) + `"`), "Nested too deeply"},
		"negations":           {local(strings.Repeat("!", 1_000_000) + "true"), "Nested too deeply"},
		"conditions":          {local(strings.Repeat("a?1:", 250_000) + "1"), "Nested too deeply"},
		"sums":                {local(strings.Repeat("1+", 500_000) + "1"), "Nested too deeply"},
		"loops":               {local(`[for a in range(1000) : [for b in range(1000) : [for c in range(1000) : 1]]]`), costly},
		"loops under try":     {local(`try([for a in range(1000) : [for b in range(1000) : 1]], [])`), costly},
		"loops in a template": {local(`[for a in range(1000) : templatefile("t", {})]`) + "\n-- t --\n%{for b in range(1000)}%{endfor}", costly},
		"doubling lists":      {"locals {\nl0 = 1\n" + lines(64, "l%d = [local.l%d, local.l%[2]d]") + "}", costly},
		"doubling text":       {"locals {\nl0 = \"x\"\n" + lines(64, `l%d = "${local.l%d}${local.l%[2]d}"`) + "}", costly},
		"number":              {local(`"n${1e99999999}"`), "Number out of range"},
		"number from text":    {local(`tostring(tonumber("1e99999999"))`), costly},
		"range":               {local(`range(1e12)`), "more than 1024 values"},
		"setproduct":          {local(`setproduct(range(1000), range(1000), range(1000))`), large},
		"format":              {local(`format("%9999999999d", 1)`), large},
		"formatlist":          {local(`formatlist("%999999d", range(1000))`), large},
		"indent":              {local(`indent(1e10, "a")`), large},
		"join":                {local(`join(format("%999999d", 1), range(1000))`), large},
		"replace":             {local(`replace(format("%99999d", 1), " ", format("%99999d", 1))`), large},
		"replace by pattern":  {local(`replace(format("%99999d", 1), "/./", format("%99999d", 1))`), large},
		"JSON":                {local(`jsondecode("` + strings.Repeat("[", 5000) + strings.Repeat("]", 5000) + `")`), "nested more than 100"},
		"YAML aliases":        {local(`yamldecode(file("y"))`) + "\n-- y --\na0: &a0 x\n" + lines(40, "a%d: &a%[1]d [*a%d, *a%[2]d]"), "more than 1000000 values"},
	}
}

func TestLimits(t *testing.T) {
	if testing.Short() {
		t.Skip("it is long, and starts no goroutine")
	}
	for name, test := range excessiveLabs() {
		t.Run(name, func(t *testing.T) {
			o := run(test.lab)
			o.fails(t, test.want)
			equal(t, len(o.instances), 0)
		})
	}
}

func TestWithinLimits(t *testing.T) {
	equal(t, len(run(moduleChain(maxModuleDepth, 1)).valid(t).instances), 1)
	o := run(`output "o" { value = length({ for p in setproduct(range(100), range(100)) : join("-", p) => { a = p[0], b = p[1] } }) }`)
	equal(t, Format(o.valid(t).outputs["o"]), "10000")
}

func TestFileSize(t *testing.T) {
	lab := func(size int) outcome {
		return runConfig(Load(writeFiles(t, t.TempDir(), map[string][]byte{"main.hcl": []byte(strings.Repeat("#", size))}), testTypes))
	}
	lab(maxFileSize).valid(t)
	lab(maxFileSize+1).fails(t, "larger than the limit of 1 MiB")
}

func BenchmarkRefusal(b *testing.B) {
	for name, test := range excessiveLabs() {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				run(test.lab)
			}
		})
	}
}
