package schema

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
)

func TestKinds(t *testing.T) {
	duration, size := Duration("a", ""), Int("a", "", 1, 9)
	for _, test := range []struct {
		field Field
		// want is the settings, or part of the error after a "!".
		expr, want string
	}{
		{String("a", ""), `5`, `a="5"`},
		{String("a", ""), `null`, ``},
		{String("a", "").Default("d"), `null`, `a="d"`},
		{String("a", "").Required(), `null`, `!Missing required argument`},
		{String("a", ""), `["x"]`, `!String required`},
		{Bool("a", ""), `"true"`, `a=true`},
		{Bool("a", ""), `"yes"`, `!bool is required`},
		{Enum("a", "", "iptables", "ipvs"), `"iptable"`, `!Did you mean "iptables"?`},
		{Number("a", ""), `0.25`, `a=0.25`},
		{size, `"3"`, `a=3`},
		{size, `1.5`, `!whole number from 1 to 9`},
		{size, `10`, `!whole number from 1 to 9`},
		{size, `1/0`, `!whole number from 1 to 9`},
		{Int("a", "", 0, math.MaxInt), `1e30`, `!0 or more`},
		{Strings("a", ""), `toset(["y", 1])`, `a=["1", "y"]`},
		{Strings("a", ""), `[]`, `a=[]`},
		{Strings("a", ""), `["x", null]`, `!must not contain null`},
		{Map("a", "", Duration), `{ y = "60s", x = "1s", z = null }`, `a["x"]=1s a["y"]=1m`},
		{Map("a", "", Bool), `{ x = 2 }`, `!For key "x"`},
		{Map("a", "", Bool), `[true]`, `!A map is required`},
		{RefOrString("a", "", "box"), `"nginx"`, `a="nginx"`},

		{duration, `"90s"`, `a=1m30s`},
		{duration, `"0"`, `a=0s`},
		{duration, `"15 sec"`, `a=15s`},
		{duration, `" 15\u00a0Seconds "`, `a=15s`},
		{duration, `"15S"`, `a=15s`},
		{duration, `"1 min 30 s"`, `a=1m30s`},
		{duration, `"0.5 hours"`, `a=30m`},
		{duration, `15`, `!write "15s" for seconds or "15ms" for milliseconds`},
		{duration, `"15"`, `!15 has no unit`},
		{duration, `"1 5s"`, `!not a duration`},
		{duration, `"1,5s"`, `!not a duration`},
		{duration, `"1M"`, `!not a duration`},
		{duration, `"2 days"`, `!not a duration`},
		{duration, `""`, `!not a duration`},
		{duration, `"-1s"`, `!cannot be negative`},
		{duration, `["1s"]`, `!a string with a unit`},
	} {
		t.Run(test.expr, func(t *testing.T) {
			thing := &Type{Name: "thing", Args: Block{Attrs: []Field{test.field}}}
			o := runConfig(LoadSnapshot(filesOf(`thing "t" { a = `+test.expr+` }`), []*Type{thing}))
			if problem, ok := strings.CutPrefix(test.want, "!"); ok {
				o.fails(t, problem)
			} else {
				equal(t, settingsText(o.valid(t).args(t, "thing.t")), test.want)
			}
		})
	}
}

const fullLab = `
	box "b" {
	  size  = 2
	  files = ["one"]
	  disk "east" { zone = "e" }
	  disk "west" {}
	  port { number = 80 }
	  port { number = 443 }
	}
	app "a" {
	  box     = box.b
	  image   = box.b
	  address = box.b.subnet
	  env     = { "a b" = "c" }
	}
	trial "t" {
	  on = { p = app.a, q = box.b }
	  fault "cut" { zone = "e" }
	}`

func TestSettings(t *testing.T) {
	o := run(fullLab).valid(t)
	equal(t, settingsText(o.args(t, "box.b")), `size=2 files=["one"] disk["east"].zone="e" disk["west"]={} port[0].number=80 port[1].number=443`)
	equal(t, settingsText(o.args(t, "app.a")), `box=box.b image=box.b lease=15s address=(known after apply) env["a b"]="c"`)
	equal(t, settingsText(o.args(t, "trial.t")), `on[0]=app.a on[1]=box.b load.clients=3 fault["cut"].zone="e"`)
}

func TestReadingValues(t *testing.T) {
	o := run(fullLab).valid(t)
	box, app, b := o.args(t, "box.b"), o.args(t, "app.a"), mustAddr(t, "box.b")
	equal(t, boxSize.Get(box), 2)
	equal(t, boxSize.Get(nil), 1)
	equal(t, boxDisk.All(box)[1].Label(), "west")
	equal(t, app.Home(), b)
	equal(t, appImage.Get(app), Choice{Ref: b})
	equal(t, trialOn.Get(o.args(t, "trial.t"))[1], b)
	equal(t, app.Given(appLease), false)

	_, known := appAddress.Lookup(app)
	equal(t, [...]bool{known, appAddress.IsSet(app), app.Known()}, [...]bool{false, true, false})
	filled, later := app.Clone(), app.Clone()
	appAddress.Set(later, "10.0.0.1")
	appLease.Set(later, 0)
	filled.FillUnknown(later)
	equal(t, settingsText(filled), `box=box.b image=box.b lease=15s address="10.0.0.1" env["a b"]="c"`)
	equal(t, app.Known(), false)
}

// stored returns the values as a state would give them back.
func stored(t *testing.T, v *Values) (back *Values, text string) {
	t.Helper()
	data, err := json.Marshal(v)
	if err == nil {
		back, err = v.schema.Unmarshal(data)
	}
	if err != nil {
		t.Fatal(err)
	}
	return back, string(data)
}

func TestJSONRoundTrip(t *testing.T) {
	for _, inst := range run(strings.Replace(fullLab, "box.b.subnet", `"10.0.0.1"`, 1)).valid(t).instances {
		inst.Args.SetIDs(Addr.String)
		back, text := stored(t, inst.Args)
		if diffs := Diff(back, inst.Args); len(diffs) > 0 {
			t.Errorf("%s differs after %s: %v", inst.Addr, text, diffs)
		}
		_, again := stored(t, back)
		equal(t, again, text)
	}
}

func TestUnmarshalRefuses(t *testing.T) {
	const on = `"on": [{"resource": "box.b", "id": "1"}]`
	for data, want := range map[string]string{
		`[]`: "cannot unmarshal",
		`{}`: "on is missing",
		`{"on": [{"resource": "box", "id": "1"}]}`: "not an address",
		`{` + on + `}`: "there is no block",
		`{` + on + `, "fault": [{"@label": "flood"}]}`:            `does not know "flood"`,
		`{` + on + `, "fault": [{"@label": "cut"}], "new": 1}`:    `does not know "new"`,
		`{` + on + `, "load": [{"clients": {"@sensitive": ""}}]}`: "number required",
	} {
		if _, err := trialType.Args.Unmarshal([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", data, err, want)
		}
	}
}

func diffText(before, after *Values) string {
	return strings.Join(mapSlice(Diff(before, after), func(d Difference) string {
		text := d.Setting().Path + ": " + d.Old.Text + " -> " + d.New.Text
		if d.Replaces() {
			text += " (replaces)"
		}
		return text
	}), "; ")
}

func TestDiff(t *testing.T) {
	for _, test := range []struct{ before, after, want string }{
		{``, `size = 1`, ``},
		{``, `size = 2`, `size: 1 -> 2 (replaces)`},
		{`note = "a"`, ``, `note: "a" -> `},
		{`note = ""`, `note = null`, `note: "" -> `},
		{"disk \"a\" {}\ndisk \"b\" {}", "disk \"b\" {}\ndisk \"a\" {}", ``},
		{`disk "a" { zone = "e" }`, `disk "a" { zone = "w" }`, `disk["a"].zone: "e" -> "w"`},
		{``, `disk "a" {}`, `disk["a"]:  -> {}`},
	} {
		box := func(body string) *Values { return run("box \"b\" {\n"+body+"\n}").valid(t).args(t, "box.b") }
		equal(t, diffText(box(test.before), box(test.after)), test.want)
	}
}

func TestReferenceChangesOnlyWithItsID(t *testing.T) {
	app := func(size, id string) *Values {
		args := run("box \"b\" { size = "+size+" }\napp \"a\" { box = box.b }").valid(t).args(t, "app.a")
		args.SetIDs(func(Addr) string { return id })
		return args
	}
	equal(t, diffText(app("1", "old"), app("2", "old")), "")
	equal(t, diffText(app("1", "old"), app("1", "new")), "box: box.b -> box.b (replaces)")
	equal(t, diffText(app("1", ""), app("1", "")), "box: box.b -> box.b (replaces)")
}

func TestFormat(t *testing.T) {
	equal(t, Format(cty.TupleVal([]cty.Value{
		cty.NullVal(cty.String), cty.DynamicVal, cty.EmptyObjectVal, cty.NumberFloatVal(0.1), cty.StringVal("a\x1b"),
		cty.ObjectVal(map[string]cty.Value{"k": MarkSensitive(cty.True)}),
	})), `[null, (known after apply), {}, 0.1, "a\x1b", { "k" = (sensitive) }]`)
}
