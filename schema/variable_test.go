package schema

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"
)

func varFile(t *testing.T, name, content string) Input {
	t.Helper()
	return Input{File: filepath.Join(writeFiles(t, t.TempDir(), map[string][]byte{name: []byte(content)}), name)}
}

func TestVariables(t *testing.T) {
	text := func(s string) []Input { return []Input{{Name: "v", Text: s}} }
	file := func(name, content string) []Input { return []Input{varFile(t, name, content)} }
	const positive = "type = number\nvalidation {\ncondition = var.v > 0\nerror_message = \"${var.v} is too few.\"\n}"
	for name, test := range map[string]struct {
		body   string
		inputs []Input
		// want is the value, or part of the error after a "!".
		want string
	}{
		"default":              {`default = [1]`, nil, `[1]`},
		"untyped text":         {``, text(`[1]`), `"[1]"`},
		"number":               {`type = number`, text(`3`), `3`},
		"list":                 {`type = list(string)`, text(`["a", 1]`), `["a", "1"]`},
		"optional attribute":   {`type = object({ a = optional(list(string), [for s in ["x"] : "${s}y"]) })`, text(`{}`), `{ "a" = ["xy"] }`},
		"wrong type":           {`type = number`, text(`many`), `!Its type is number`},
		"bare word in a list":  {`type = list(string)`, text(`[a]`), `!put it in quotes`},
		"unknown type":         {`type = strng`, nil, `!Invalid type`},
		"default with a call":  {`default = upper("a")`, nil, `!Function calls not allowed`},
		"the last input wins":  {`type = number`, []Input{{Name: "v", Text: "bad", Ambient: true}, {Name: "v", Text: "2"}}, `2`},
		"another lab's input":  {`default = 1`, []Input{{Name: "w", Ambient: true}}, `1`},
		"undeclared":           {`default = 1`, []Input{{Name: "w"}}, `!no variable "w"`},
		"null":                 {`default = 1`, file("a.hcl", "v = null"), `null`},
		"null not allowed":     {`nullable = false`, file("a.hcl", "v = null"), `!must not be null`},
		"null means default":   {"nullable = false\ndefault = 1", file("a.hcl", "v = null"), `1`},
		"null default":         {"nullable = false\ndefault = null", nil, `!must not be null`},
		"HCL file":             {``, file("a.vars.hcl", "\ufeffv = { a = 1 }\r\n"), `{ "a" = 1 }`},
		"JSON file":            {``, file("a.json", "\ufeff"+`{"v": ["${literal", 1.5]}`), `["${literal", 1.5]`},
		"broken JSON":          {``, file("a.json", `{"v": 1,}`), `!Trailing comma`},
		"JSON that is no map":  {``, file("a.json", `[1]`), `!JSON object is required`},
		"block in a var file":  {``, file("a.hcl", `variable "v" {}`), `!Blocks are not allowed`},
		"missing file":         {``, []Input{{File: filepath.Join(t.TempDir(), "gone")}}, `!Cannot read a var file`},
		"validation holds":     {positive, text("1"), `1`},
		"validation fails":     {positive, text("0"), `!Invalid value for var.v; 0 is too few.`},
		"validation must wait": {positive, nil, UnknownText},
		"condition is no bool": {"validation {\ncondition = null\nerror_message = \"\"\n}", text(""), `!true or false`},
	} {
		t.Run(name, func(t *testing.T) {
			o := run("variable \"v\" {\n"+test.body+"\n}\noutput \"o\" { value = var.v }", test.inputs...)
			if problem, ok := strings.CutPrefix(test.want, "!"); ok {
				o.fails(t, problem)
			} else {
				equal(t, Format(o.valid(t).outputs["o"]), test.want)
			}
		})
	}
}

func TestValidationInModules(t *testing.T) {
	o := run(`
		module "m" {
		  source = "./m"
		  count  = 2
		  low    = 2 * count.index + 1
		}
-- m/main.hcl --
		variable "low" {
		  validation {
		    condition     = var.low < var.high
		    error_message = "Too high."
		  }
		}
		variable "high" {
		  default = 2
		  validation {
		    condition     = var.high != var.low
		    error_message = "The same."
		  }
		}
		box "b" { size = var.low }`)
	o.fails(t, "Invalid value for module.m[1].var.low; Too high.")
	equal(t, o.graph(), "module.m[0].box.b:")
}

func TestRebind(t *testing.T) {
	o := run(`
		variable "zones" { type = set(string) }
		variable "nothing" { default = null }
		variable "mixed" { default = { a = null, b = [], c = [1.1, null] } }
		variable "token" { sensitive = true }
		variable "usual" {
		  sensitive = true
		  default   = "d"
		}`, Input{Name: "zones", Text: `["b", "a"]`}, Input{Name: "token", Text: secret}).valid(t)
	data, err := json.Marshal(o.vars)
	if err != nil || strings.Contains(string(data), secret) {
		t.Fatalf("stored %s, %v", data, err)
	}
	token := Input{Name: "token", Text: secret, Ambient: true}

	vars, diags := o.config.Rebind(data, []Input{token, {Name: "zones", Text: `[]`, Ambient: true}})
	outcome{config: o.config, diags: diags}.valid(t)
	for name, want := range o.vars.values {
		if got := vars.values[name]; !got.RawEquals(want) {
			t.Errorf("var.%s is %#v, want %#v", name, got, want)
		}
	}
	for want, inputs := range map[string][]Input{
		"var.token; It is sensitive":                       nil,
		"var.token; The plan was saved with another value": {{Name: "token", Text: "other"}},
		"var.zones; The plan was saved with another value": {token, {Name: "zones", Text: `["c"]`}},
	} {
		_, diags := o.config.Rebind(data, inputs)
		outcome{diags: diags}.fails(t, want)
	}
	_, diags = o.config.Rebind([]byte("{"), nil)
	outcome{diags: diags}.fails(t, "Cannot read the saved variables")
}
