package schema

import (
	"fmt"
	"strings"
	"testing"
)

const secret = "hunter2"

func runSecret(lab, value string) outcome {
	return run("variable \"s\" { sensitive = true }\nbox \"b\" {}\n"+lab, Input{Name: "s", Text: value})
}

func hides(t *testing.T, text string) {
	t.Helper()
	if strings.Contains(strings.ToLower(text), secret) {
		t.Errorf("the secret shows in:\n%s", text)
	}
}

func TestSecretArgumentKeepsOnlyADigest(t *testing.T) {
	for _, test := range []struct{ env, settings, path string }{
		{`{ token = var.s, level = 5 }`, `env["level"]="5" env["token"]=(sensitive)`, `env["token"]`},
		{`jsondecode(jsonencode({ token = var.s }))`, `env=(sensitive)`, `env`},
		{`{ token = var.s, (var.s) = "" }`, `env=(sensitive)`, `env`},
	} {
		app := func(value string) *Values {
			args := runSecret("app \"a\" {\nbox = box.b\nenv = "+test.env+"\n}", value).valid(t).args(t, "app.a")
			args.SetIDs(Addr.String)
			return args
		}
		planned := app(secret)
		equal(t, appEnv.Get(planned)["token"], secret)
		equal(t, settingsText(planned), "box=box.b lease=15s "+test.settings)

		state, text := stored(t, planned)
		hides(t, text+fmt.Sprint(planned.Settings()))
		_, again := stored(t, state)
		equal(t, again, text)
		equal(t, diffText(state, planned), "")
		equal(t, diffText(state, app("other")), test.path+": (sensitive) -> (sensitive)")
		if env, ok := appEnv.Lookup(state); ok {
			t.Errorf("the state claims to know %v", env)
		}
	}
}

func TestSecretList(t *testing.T) {
	planned := runSecret(`box "c" { files = ["a", var.s] }`, secret).valid(t).args(t, "box.c")
	equal(t, boxFiles.Get(planned)[1], secret)
	state, text := stored(t, planned)
	hides(t, text)
	equal(t, settingsText(state), "size=1 files=(sensitive)")
	equal(t, diffText(state, planned), "")
}

func TestSecretThatIsKnownAfterApply(t *testing.T) {
	planned := runSecret("app \"a\" {\nbox = box.b\nenv = { url = \"${var.s}@${box.b.subnet}\" }\n}", secret).valid(t).args(t, "app.a")
	_, text := stored(t, func() *Values { planned.SetIDs(Addr.String); return planned }())
	hides(t, text+fmt.Sprint(planned.Settings()))
	equal(t, diffText(planned, planned), `env["url"]: (sensitive) -> (sensitive)`)
}

func TestResourceWithASecretCanBeNamed(t *testing.T) {
	o := runSecret(`
		app "a" {
		  count = 1
		  box   = box.b
		  env   = { token = var.s }
		}
		trial "t" {
		  for_each = { list = app.a, one = one(app.a), joined = concat(app.a, [box.b]), found = lookup({ k = app.a[0] }, "k") }
		  on       = each.value
		  fault "cut" {}
		}
		output "lease" { value = [app.a[0].lease, length(app.a)] }`, secret).valid(t)
	equal(t, Format(o.outputs["lease"]), `["15s", 1]`)
	_, text := stored(t, o.args(t, "box.b"))
	hides(t, text)
}

func TestOutputsAreMarked(t *testing.T) {
	o := runSecret(`
		module "m" {
		  source = "./m"
		  v      = var.s
		}
		output "marked" {
		  value     = [module.m.v]
		  sensitive = true
		}
		output "shown" { value = [nonsensitive(length(var.s)), issensitive(module.m.v), issensitive(module.m.hidden), issensitive("a")] }
-- m/main.hcl --
		variable "v" { type = string }
		output "v" { value = var.v }
		output "hidden" {
		  value     = 1
		  sensitive = true
		}`, secret).valid(t)
	equal(t, Format(o.outputs["marked"]), SensitiveText)
	equal(t, Format(unmarked(o.outputs["marked"])), `["`+secret+`"]`)
	equal(t, Format(o.outputs["shown"]), `[7, true, true, false]`)
}

func TestMarksSurviveOperators(t *testing.T) {
	for _, expr := range []string{
		`"a${var.s}"`, `"%{for c in split("", var.s)}${c}%{endfor}"`, `"%{if var.s != ""}set%{endif}"`, `true ? var.s : ""`, `var.s == ""`,
		`[for c in split("", var.s) : c]`, `{ for c in [var.s] : c => 1 }`, `[for c in [var.s] : 1 if c != ""]`, `split("", var.s)[0]`,
		`sensitive([{ a = 1 }])[*].a`, `concat([[var.s]]...)`, `max(sensitive([1, 2])...)`, `{ (var.s) = 1 }`,
	} {
		t.Run(expr, func(t *testing.T) {
			runSecret(`output "o" { value = `+expr+` }`, secret).fails(t, "Add sensitive = true")
		})
	}
}

func TestErrorsHideSecrets(t *testing.T) {
	output := func(expr string) string { return `output "o" { value = ` + expr + ` }` }
	for _, test := range []struct{ lab, want string }{
		{`box "c" { note = "x${var.s}" }`, "takes no sensitive value"},
		{`box "c" { size = length(var.s) }`, "takes no sensitive value"},
		{`app "a" { box = var.s == "" ? box.b : box.b }`, "takes no sensitive value"},
		{"app \"a\" {\nbox = box.b\nimage = var.s\n}", "takes no sensitive value"},
		{`box "c" { count = length(var.s) }`, "must not be sensitive"},
		{`box "c" { for_each = toset([var.s]) }`, "must not be sensitive"},
		{`box "c" { for_each = { (var.s) = 1 } }`, "must not be sensitive"},
		{"box \"c\" {\ndynamic \"port\" {\nfor_each = split(\",\", var.s)\ncontent { number = 1 }\n}\n}", "must not be sensitive"},
		{"box \"c\" {\ndynamic \"disk\" {\nfor_each = [1]\nlabels = [var.s]\ncontent {}\n}\n}", "Invalid dynamic block label"},
		{"box \"c\" {\ndynamic \"disk\" {\nfor_each = [1]\nlabels = [tonumber(var.s)]\ncontent {}\n}\n}", "not shown"},
		{"box \"c\" {\ndynamic \"port\" {\nfor_each = [var.s]\ncontent { number = tonumber(port.value) }\n}\n}", "not shown"},
		{`box "c" { files = ["!${var.s}"] }`, "sensitive value. Each file has a name."},
		{`box "c" { files = var.s }`, "must be a list of strings"},
		{"app \"a\" {\nbox = box.b\nenv = { reserved = var.s }\n}", "cannot be (sensitive)"},
		{output(`{ k = [var.s] }`), "Add sensitive = true"},
		{output(`tonumber(var.s)`), "not shown"},
		{output(`file(var.s)`), "not shown"},
		{output(`cidrhost(var.s, 1)`), "not shown"},
		{output(`tonumber(sensitive(strrev("2retnuh")))`), "not shown"},
		{output(`[for part in split(",", var.s) : part + 1]`), "a number is required"},
		{output(`{ for part in [var.s, var.s] : part => 1 }`), "not shown"},
		{output(`[for m in sensitive([{ (var.s) = 1 }]) : m.other]`), "Unsupported attribute"},
		{output(`{ (var.s) = 1 }.other`), "Unsupported attribute"},
		{"variable \"v\" {\ndefault = 1\nvalidation {\ncondition = var.s == \"\"\nerror_message = \"Not ${var.s}.\"\n}\n}", "error_message is not shown"},
		{"module \"m\" {\nsource = \"./m\"\nv = { (var.s) = \"x\" }\n}\n-- m/main.hcl --\nvariable \"v\" { type = map(number) }", "not shown"},
	} {
		t.Run(test.lab, func(t *testing.T) {
			o := runSecret(test.lab, secret)
			o.fails(t, test.want)
			hides(t, o.printed())
		})
	}
}

func TestInputErrorsHideSecrets(t *testing.T) {
	for _, in := range []Input{
		{Name: "s", Text: secret},
		{Name: "s", Text: `{ ` + secret + ` = "x" }`},
		{Name: "s", Text: `{ a = "` + secret},
		varFile(t, "a.hcl", `s = "`+secret+`"`),
		varFile(t, "a.hcl", `s = "`+secret),
		varFile(t, "a.hcl", `t = "`+secret+`"`),
		varFile(t, "a.json", `{"s": "`+secret+`"}`),
		varFile(t, "a.json", `{"s": `+secret+`}`),
	} {
		o := run("variable \"s\" {\ntype = map(number)\nsensitive = true\n}", in)
		if hides(t, o.printed()); !o.diags.HasErrors() {
			t.Errorf("%+v is no error", in)
		}
	}
}
