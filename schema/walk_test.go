package schema

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
)

// siteModule takes a box, and gives out the app in it and the verdict of a trial.
const siteModule = `
-- site/main.hcl --
variable "box" {}
variable "lease" { default = "5s" }
trial "t" {
  on = app.a
  fault "cut" {}
}
app "a" {
  box   = var.box
  lease = var.lease
}
output "app" { value = app.a }
output "verdict" { value = trial.t.verdict }
`

const twoBoxes = `box "b" { for_each = toset(["x", "y"]) }` + "\n"

func TestDependencies(t *testing.T) {
	const x, y, boxes = `box.b["x"]`, `box.b["y"]`, "box.b[\"x\"]:\nbox.b[\"y\"]:\n"
	for name, test := range map[string]struct{ lab, want string }{
		"references come first, and trials last": {`
			trial "t" {
			  on = box.a
			  fault "cut" {}
			}
			app "a" { box = box.b }
			box "a" {}
			box "b" {}`,
			"box.b:\napp.a: box.b\nbox.a:\ntrial.t: box.a"},
		"a reference argument waits only for what it names": {twoBoxes + `
			locals { all = values(box.b) }
			app "a" { box = local.all[1] }`,
			boxes + "app.a: " + y},
		"a value waits for the instance with its key": {twoBoxes + `
			box "home" {}
			app "a" {
			  for_each = toset(["x", "y"])
			  box      = box.home
			  address  = box.b[each.key].subnet
			}`,
			boxes + "box.home:\n" + `app.a["x"]: ` + x + " box.home\n" + `app.a["y"]: ` + y + " box.home"},
		"a value waits for the instance with its index": {`
			box "b" { count = 3 }
			app "a" {
			  box     = box.b[0]
			  address = box.b[2].subnet
			}`,
			"box.b[0]:\nbox.b[1]:\nbox.b[2]:\napp.a: box.b[0] box.b[2]"},
		"a key from a loop waits for all": {twoBoxes + `
			app "a" {
			  for_each = { x = 1 }
			  box      = box.b.x
			  address  = join(",", [for each in [{ key = "y" }] : box.b[each.key].subnet])
			}`,
			boxes + `app.a["x"]: ` + x + " " + y},
		"an unknown each.value waits for its instance": {twoBoxes + `
			box "home" {}
			app "a" {
			  for_each = box.b
			  box      = box.home
			  address  = each.value.subnet
			}`,
			boxes + "box.home:\n" + `app.a["x"]: ` + x + " box.home\n" + `app.a["y"]: ` + y + " box.home"},
		"count alone is no reason to wait": {twoBoxes + `box "c" { count = length(box.b) - 1 }`, boxes + "box.c[0]:"},
		"depends_on": {twoBoxes + `
			box "all" { depends_on = [box.b] }
			box "one" { depends_on = [box.b["y"]] }`,
			boxes + "box.all: " + x + " " + y + "\nbox.one: " + y},
		"inside dynamic blocks": {`
			box "a" {
			  dynamic "disk" {
			    for_each = ["d"]
			    labels   = [disk.value]
			    content { zone = box.z.note }
			  }
			}
			box "z" { note = "west" }`,
			"box.z:\nbox.a: box.z"},
		"resources go into modules and come out": {twoBoxes + `
			module "m" {
			  source   = "./site"
			  for_each = box.b
			  box      = each.value
			}
			app "late" {
			  box     = box.b.x
			  address = module.m["y"].app.address
			}` + siteModule,
			boxes + `module.m["x"].app.a: ` + x + "\n" + `module.m["y"].app.a: ` + y + "\napp.late: " + x + ` module.m["y"].app.a` + "\n" +
				`module.m["x"].trial.t: module.m["x"].app.a` + "\n" + `module.m["y"].trial.t: module.m["y"].app.a`},
		"a value through a variable waits for its instance": {twoBoxes + `
			module "m" {
			  source   = "./m"
			  for_each = box.b
			  subnet   = each.value.subnet
			}
-- m/main.hcl --
			variable "subnet" {}
			box "own" {}
			app "a" {
			  box     = box.own
			  address = var.subnet
			}`,
			boxes + "module.m[\"x\"].box.own:\nmodule.m[\"y\"].box.own:\n" +
				`module.m["x"].app.a: ` + x + ` module.m["x"].box.own` + "\n" + `module.m["y"].app.a: ` + y + ` module.m["y"].box.own`},
		"depends_on reaches into and out of nested modules": {`
			box "after" { depends_on = [module.outer] }
			module "outer" {
			  source     = "./outer"
			  depends_on = [box.before]
			}
			box "before" {}
-- outer/main.hcl --
			module "inner" {
			  source = "../inner"
			  count  = 1
			}
-- inner/main.hcl --
			box "b" {}`,
			"box.before:\nmodule.outer.module.inner[0].box.b: box.before\nbox.after: box.before module.outer.module.inner[0].box.b"},
		"an output's depends_on holds for a reference argument": {`
			module "m" { source = "./m" }
			locals { box = module.m.box }
			app "a" { box = local.box }
-- m/main.hcl --
			box "b" {}
			box "helper" {}
			box "other" {}
			output "box" {
			  value      = box.b
			  depends_on = [box.helper]
			}`,
			"module.m.box.b:\nmodule.m.box.helper:\nmodule.m.box.other:\napp.a: module.m.box.b module.m.box.helper"},
		"two modules may feed each other": {`
			module "p" {
			  source = "./m"
			  note   = module.q.fixed
			}
			module "q" {
			  source = "./m"
			  note   = module.p.fixed
			}
-- m/main.hcl --
			variable "note" {}
			box "b" { note = var.note }
			output "fixed" { value = "n" }
			output "box" { value = box.b }`,
			"module.p.box.b:\nmodule.q.box.b:"},
		"a module with no instance": {`
			module "m" {
			  source = "./site"
			  count  = 0
			  box    = null
			}
			box "b" { count = length(module.m[*].app) + 1 }` + siteModule,
			"box.b[0]:"},
	} {
		t.Run(name, func(t *testing.T) { equal(t, run(test.lab).valid(t).graph(), test.want) })
	}
}

// A module that also gives out a verdict stays usable by resources, as long as they name other outputs.
func TestOutputsBesideAVerdict(t *testing.T) {
	lab := func(arguments string) outcome {
		return run(twoBoxes + `
			module "m" {
			  source   = "./site"
			  for_each = box.b
			  box      = each.value
			}
			trial "t" {
			  ` + arguments + `
			  fault "cut" {}
			}` + siteModule)
	}
	for _, arguments := range []string{
		`on = module.m["x"].app`,
		`on = module.m.x.app`,
		`on = module.m[lower("X")].app`,
		`on = [for m in module.m : m.app]`,
		"for_each = module.m\non = each.value.app",
	} {
		t.Run(arguments, func(t *testing.T) { lab(arguments).valid(t) })
	}
	lab(`on = values(module.m)[*].app`).fails(t, "Only outputs may depend on module.m.trial.t, but trial.t -> module.m.output.verdict -> module.m.trial.t.")
}

func TestVisitorGivesValuesToReferences(t *testing.T) {
	config, diags := LoadSnapshot(filesOf(`
		box "b" {
		  disk "d" { zone = "east" }
		  port { number = 80 }
		}
		app "a" {
		  box     = box.b
		  address = cidrhost(box.b.subnet, 5)
		}
		output "o" { value = [box.b.id, app.a.box.id, app.a.address, app.a.lease, box.b.disk.d.zone, box.b.port[0].number, app.a.id] }`), testTypes)
	vars, _ := config.Bind(nil)
	outputs, more := config.Walk(vars, func(inst *Instance) hcl.Diagnostics {
		if inst.Addr.Type == "box" {
			inst.ID = "b1"
			boxSubnet.Set(inst.Computed, "10.0.0.0/24")
		}
		return nil
	})
	outcome{config: config, diags: append(diags, more...)}.valid(t)
	equal(t, Format(outputs["o"]), `["b1", "b1", "10.0.0.5", "15s", "east", 80, (known after apply)]`)
}

func TestUnsetVariableSkipsOnlyWhatNeedsIt(t *testing.T) {
	o := run(`
		variable "n" {}
		box "sized" { size = var.n }
		box "counted" { count = var.n }
		box "free" {}
		app "a" { box = box.sized }
		trial "t" {
		  on = box.free
		  dynamic "fault" {
		    for_each = [1]
		    labels   = [var.n]
		    content {}
		  }
		}
		module "m" {
		  source   = "./site"
		  for_each = { k = var.n }
		  box      = box.free
		  lease    = each.value
		}` + siteModule).valid(t)
	equal(t, o.graph(), "box.free:")
	equal(t, strings.Join(o.vars.UnsetNames(), ","), "n")
}

func TestPathModule(t *testing.T) {
	o := run(`
		module "m" { source = "./a/../modules/m/" }
		output "o" { value = [path.module, module.m.o] }
-- modules/m/main.hcl --
		output "o" { value = [path.module, path.root, file("${path.module}/data")] }
-- modules/m/data --
text`).valid(t)
	equal(t, Format(o.outputs["o"]), `[".", ["modules/m", ".", "text\n"]]`)
	equal(t, len(o.outputs), 1)
}

// Each lab has n instances, in pairs of which the second reads the first.
func BenchmarkWalk(b *testing.B) {
	for _, lab := range []struct{ name, text string }{
		{"flat", `
			box "b" { count = %d }
			app "a" {
			  for_each = { for i, b in box.b : i => b }
			  box      = each.value
			  lease    = "${box.b[each.key].size}s"
			}`},
		{"modules", `
			box "b" { count = %d }
			module "m" {
			  source = "./m"
			  count  = %[1]d
			  box    = box.b[count.index]
			}
			output "all" { value = module.m[*].address }
-- m/main.hcl --
			variable "box" {}
			app "a" {
			  box     = var.box
			  address = var.box.subnet
			}
			output "address" { value = app.a.address }`},
	} {
		for _, n := range []int{1000, 10_000} {
			b.Run(fmt.Sprintf("%s/%d", lab.name, n), func(b *testing.B) {
				config, _ := LoadSnapshot(filesOf(fmt.Sprintf(lab.text, n/2)), testTypes)
				for b.Loop() {
					if o := runConfig(config, nil); len(o.instances) != n {
						b.Fatalf("%d instances:\n%s", len(o.instances), o.printed())
					}
				}
			})
		}
	}
}
