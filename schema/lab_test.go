package schema

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/rogpeppe/go-internal/txtar"
	"github.com/zclconf/go-cty/cty"
)

// The tests' language: an app lives in a box, and a trial, which comes last, is run on apps.
var (
	boxSize  = Int("size", "", 1, 9).Default(1).Replaces()
	boxNote  = String("note", "")
	boxFiles = Strings("files", "Each file has a name.").Secret().Check(func(files []string) error {
		if i := slices.IndexFunc(files, func(s string) bool { return strings.HasPrefix(s, "!") }); i >= 0 {
			return fmt.Errorf("%q has no name", files[i])
		}
		return nil
	})
	diskZone  = String("zone", "")
	boxDisk   = &Nested{Name: "disk", Label: "name", Occurs: Distinct, Body: Block{Attrs: []Field{diskZone}}}
	boxPort   = &Nested{Name: "port", Occurs: Many, Body: Block{Attrs: []Field{Int("number", "", 1, 65535).Required()}}}
	boxSubnet = String("subnet", "")

	appBox     = Ref("box", "Where it lives.", "box").Home()
	appImage   = RefOrString("image", "", "box")
	appLease   = Duration("lease", "").Default(15 * time.Second)
	appAddress = String("address", "").Late()
	appEnv     = Map("env", "", String).Late().Secret().Check(func(env map[string]string) error {
		if value, ok := env["reserved"]; ok {
			return errors.New("reserved cannot be " + value)
		}
		return nil
	})

	trialOn    = Refs("on", "", "app", "box").Required()
	trialLoad  = &Nested{Name: "load", Body: Block{Attrs: []Field{Int("clients", "", 1, 9).Default(3)}}}
	trialFault = &Nested{Name: "fault", Label: "fault", Occurs: Sequence, Variants: map[string]Block{
		"cut": {Attrs: []Field{String("zone", "")}}, "stall": {},
	}}
	trialVerdict = String("verdict", "")

	boxType = &Type{
		Name: "box", Computed: Block{Attrs: []Field{boxSubnet}},
		Args: Block{Attrs: []Field{boxSize, boxNote, boxFiles}, Blocks: []*Nested{boxDisk, boxPort}},
	}
	appType   = &Type{Name: "app", Args: Block{Attrs: []Field{appBox, appImage, appLease, appAddress, appEnv}}}
	trialType = &Type{
		Name: "trial", Last: true, Computed: Block{Attrs: []Field{trialVerdict}},
		Args: Block{Attrs: []Field{trialOn}, Blocks: []*Nested{trialLoad, trialFault}},
	}
	testTypes = []*Type{boxType, appType, trialType}
)

// filesOf reads a txtar archive whose leading text is main.hcl.
func filesOf(archive string) map[string][]byte {
	parsed := txtar.Parse([]byte(archive))
	files := map[string][]byte{"main.hcl": parsed.Comment}
	for _, file := range parsed.Files {
		files[file.Name] = file.Data
	}
	return files
}

func writeFiles(t *testing.T, dir string, files map[string][]byte) string {
	t.Helper()
	for name, data := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// outcome is all that loading, binding and walking a lab gave.
type outcome struct {
	config    *Config
	vars      Variables
	instances []*Instance
	outputs   map[string]cty.Value
	diags     hcl.Diagnostics
}

func run(archive string, inputs ...Input) outcome { return runFiles(filesOf(archive), inputs...) }

func runFiles(files map[string][]byte, inputs ...Input) outcome {
	config, diags := LoadSnapshot(files, testTypes)
	return runConfig(config, diags, inputs...)
}

func runConfig(config *Config, loading hcl.Diagnostics, inputs ...Input) outcome {
	o := outcome{config: config}
	var binding, walking hcl.Diagnostics
	o.vars, binding = config.Bind(inputs)
	o.outputs, walking = config.Walk(o.vars, func(inst *Instance) hcl.Diagnostics {
		o.instances = append(o.instances, inst)
		return nil
	})
	o.diags = Tidy(slices.Concat(loading, binding, walking))
	return o
}

// valid fails the test if the lab has any diagnostic.
func (o outcome) valid(t *testing.T) outcome {
	t.Helper()
	if len(o.diags) > 0 {
		t.Fatalf("unexpected diagnostics:\n%s", o.printed())
	}
	return o
}

// printed returns the diagnostics as a user sees them.
func (o outcome) printed() string {
	var b strings.Builder
	_ = hcl.NewDiagnosticTextWriter(&b, o.config.Files(), 0, false).WriteDiagnostics(o.diags)
	return b.String()
}

// fails requires one diagnostic for each text, in order.
func (o outcome) fails(t *testing.T, want ...string) {
	t.Helper()
	if !slices.EqualFunc(o.diags, want, func(d *hcl.Diagnostic, text string) bool { return strings.Contains(d.Error(), text) }) {
		t.Errorf("want diagnostics with %q, got:\n%s", want, strings.Join(mapSlice(o.diags, (*hcl.Diagnostic).Error), "\n"))
	}
}

func (o outcome) args(t *testing.T, addr string) *Values {
	t.Helper()
	for _, inst := range o.instances {
		if inst.Addr.String() == addr {
			return inst.Args
		}
	}
	t.Fatalf("%s was not visited:\n%s", addr, o.printed())
	return nil
}

// graph has a line for each instance in the order of the walk: "app.a: box.a box.b".
func (o outcome) graph() string {
	return strings.Join(mapSlice(o.instances, func(inst *Instance) string {
		return strings.TrimSpace(inst.Addr.String() + ": " + strings.Join(mapSlice(inst.DependsOn, Addr.String), " "))
	}), "\n")
}

func settingsText(v *Values) string {
	return strings.Join(mapSlice(v.Settings(), func(s Setting) string { return s.Path + "=" + s.Text }), " ")
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%v\nwant:\n%v", got, want)
	}
}

func mustAddr(t *testing.T, s string) Addr {
	t.Helper()
	addr, err := ParseAddr(s)
	if err != nil {
		t.Fatal(err)
	}
	return addr
}
