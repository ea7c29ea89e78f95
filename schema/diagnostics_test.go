package schema

import "testing"

func TestDiagnostics(t *testing.T) {
	const emptyModule = "\n-- m/main.hcl --\n"
	for _, test := range []struct{ lab, want string }{
		// Declarations.
		{`bax "a" {}`, `Did you mean "box"?`},
		{`resource "box" "a" {}`, `write box "a"`},
		{`box "1st" {}`, "Invalid name"},
		{"box \"a\" {}\nbox \"a\" {}", "box.a is already declared at main.hcl:1"},
		{"variable \"a\" {}\nvariable \"a\" {}", "var.a is already declared"},
		{"locals { a = 1 }\nlocals { a = 2 }", "local.a is already declared"},
		{`output "o" {}`, `"value" is required`},
		{"box \"a\" {\ncount = 1\nfor_each = { k = 1 }\nsize = count.index\n}", "one or the other"},
		{`box "a" { depends_on = ["box.b"] }`, "with no quotes"},
		{`box "a" { depends_on = box.b }`, "a list in brackets"},

		{`output "o" { value = [-1/0] }`, "infinite number"},
		{`variable "v" { default = 1/0 }`, "infinite number"},

		// Arguments and nested blocks.
		{`box "a" { sise = 1 }`, `Did you mean "size"?`},
		{"box \"a\" {\ncount = 0\nport { numbr = 1 }\n}", `Did you mean "number"?`},
		{`app "a" {}`, `Set "box" here. Where it lives.`},
		{"box \"a\" {\ndisk \"d\" {}\ndisk \"d\" {}\n}", "Duplicate disk block"},
		{"box \"b\" {}\ntrial \"t\" { on = box.b }", `At least one fault block is required here. Use "cut" or "stall".`},
		{"box \"b\" {}\ntrial \"t\" {\non = box.b\nfault \"cat\" {}\n}", `Did you mean "cut"?`},
		{"box \"b\" {}\ntrial \"t\" {\non = box.b\nfault {}\n}", "Missing fault for fault"},
		{"box \"b\" {}\nbox \"c\" { note = box.b.subnet }", "known only after apply"},

		// References to resources.
		{`app "a" { box = "box.b" }`, "without quotes"},
		{"box \"b\" { count = 1 }\napp \"a\" { box = box.b }", "Pick an instance"},
		{"box \"b\" {}\napp \"a\" { box = box.b }\napp \"c\" { box = app.a }", "one box, not app.a"},
		{`app "a" { box = { resource = "box.b", id = "1" } }`, "not to a copy"},
		{"box \"b\" {}\ntrial \"t\" {\non = [box.b, box.b]\nfault \"cut\" {}\n}", "names box.b twice"},
		{"trial \"t\" {\non = []\nfault \"cut\" {}\n}", "at least one app or box"},

		// count and for_each.
		{`box "a" { count = -1 }`, "from 0 to 100000"},
		{`box "a" { count = null }`, "not null"},
		{`box "a" { for_each = ["x"] }`, "toset()"},
		{`box "a" { for_each = toset([1]) }`, "a set of strings"},
		{"box \"b\" {}\nbox \"a\" { for_each = box.b }", "This is one resource"},
		{"box \"b\" {}\nbox \"a\" { for_each = toset([box.b.subnet]) }", "Instances not known in time"},
		{`box "a" { size = count.index }`, "a block that sets count"},
		{`box "a" { for_each = each.value }`, "a block that sets for_each"},
		{"box \"a\" {\ncount = 500\nsize = 0\n}", "from 1 to 9"},

		// Did you mean.
		{`box "a" { note = west }`, "put it in quotes"},
		{`box "a" { note = vars.x }`, `Did you mean "var"?`},
		{`box "a" { note = var }`, "Write var.NAME."},
		{"variable \"zone\" {}\nbox \"a\" { note = var.zones }", `Did you mean "zone"?`},
		{"box \"west\" {}\napp \"a\" { box = box.wset }", `Did you mean "west"?`},
		{`output "o" { value = try(uper("a"), "") }`, `There is no function "uper". Did you mean "upper"?`},
		{`output "o" { value = timestamp() }`, "Use a variable"},
		{`output "o" { value = path.modul }`, `Did you mean "module"?`},
		{"box \"b\" {}\noutput \"o\" { value = box.b.subnt }", `Did you mean "subnet"?`},
		{twoBoxes + `output "o" { value = box.b[lower("X")].subnt }`, `Did you mean "subnet"?`},
		{twoBoxes + `output "o" { value = [for b in box.b : b.subnt] }`, `Did you mean "subnet"?`},
		{twoBoxes + `output "o" { value = values(box.b)[*].subnt }`, `Did you mean "subnet"?`},
		{twoBoxes + `output "o" { value = box.b["z"] }`, `Use "x" or "y".`},
		{twoBoxes + `output "o" { value = box.b.subnet }`, `as in ["x"].subnet`},

		// Cycles, and what comes last.
		{`locals { a = local.a }`, "local.a -> local.a."},
		{"box \"a\" { note = local.n }\nlocals { n = box.b.note }\nbox \"b\" { note = box.a.note }", "box.a -> local.n -> box.b -> box.a."},
		{"module \"m\" {\nsource = \"./m\"\nv = module.m.o\n}" + emptyModule + "variable \"v\" {}\noutput \"o\" { value = var.v }",
			"module.m.var.v -> module.m.output.o -> module.m.var.v."},
		{"box \"b\" {}\nmodule \"m\" {\nsource = \"./site\"\nbox = box.b\n}\nbox \"c\" { depends_on = [module.m] }" + siteModule,
			"Only outputs may depend on module.m.trial.t, but box.c -> module.m -> module.m.trial.t."},
		{"box \"b\" {}\ntrial \"t\" {\non = box.b\nfault \"cut\" {}\n}\nmodule \"m\" {\nsource = \"./m\"\ndepends_on = [trial.t]\n}" + emptyModule + `box "c" {}`,
			"but module.m.box.c -> module.m -> trial.t."},

		// Modules.
		{`module "m" {}`, `Set "source" here`},
		{`module "m" { source = "hashicorp/consul" }`, "a local folder"},
		{`module "m" { source = var.x }`, "must be written out"},
		{`module "m" { source = "./gone" }`, "no *.hcl file"},
		{`module "m" { source = "./m" }` + emptyModule + `module "n" { source = "../" }`, "Cycle of modules; . -> m -> .."},
		{`module "m" { source = "./m" }` + emptyModule + `variable "v" { description = "Why." }`, `Set "v" here. Why.`},
		{`module "m" { source = "./m" }` + emptyModule + `variable "count" { default = 1 }`, "a meaning of its own"},
		{"module \"m\" {\nsource = \"./m\"\nzon = 1\n}" + emptyModule + `variable "zone" { default = 1 }`, `Did you mean "zone"?`},
		{"module \"m\" {\nsource = \"./m\"\nv = \"x\"\n}" + emptyModule + `variable "v" { type = number }`, "main.hcl:3,5-8: Invalid value for var.v"},
		{"module \"m\" { source = \"./m\" }\noutput \"o\" { value = module.m.zon }" + emptyModule + `output "zone" { value = 1 }`, `Did you mean "zone"?`},
		{"box \"b\" {}\nmodule \"m\" { source = \"./m\" }" + emptyModule + `app "a" { box = box.b }`, "There is no box.b"},
		{"module \"m\" { source = \"./m\" }\napp \"a\" { box = module.m.box }" + emptyModule + `box "b" {`, "m/main.hcl:1"},
	} {
		t.Run(test.want, func(t *testing.T) { run(test.lab).fails(t, test.want) })
	}
}

func TestAllErrorsAtOnce(t *testing.T) {
	run(`variable "n" { type = number }
		bax "a" {}
		box "b" {
		  note = local.missing
		  size = 0
		}
		app "a" {
		  box   = box.b
		  lease = "soon"
		  leese = "1s"
		}
		locals { loop = [local.loop] }
		output "o" { value = 1 + "x" }`, Input{Name: "n", Text: "many"}, Input{Name: "m"}).
		fails(t, `no variable "m"`, "Invalid value for var.n", `"bax"`, "local.missing", "from 1 to 9", `"soon"`, `"leese"`, "Cycle", "Invalid operand")
}

func TestSyntaxErrorsOfAllFilesAndNothingElse(t *testing.T) {
	run("box \"a\" {\n-- b.hcl --\nbox = \n-- c.hcl --\napp \"a\" { box = box.a }", Input{Name: "v"}).fails(t, "b.hcl:1", "main.hcl:1")
}
