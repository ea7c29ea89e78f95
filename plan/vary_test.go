package plan

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"

	"vlab/schema"
)

const searched = `
variable "content" { default = "one" }
variable "label" { default = "" }
variable "apps" { default = 1 }
variable "token" {
  default   = "secret"
  sensitive = true
}
host "a" { label = var.label }
image "i" { content = var.content }
app "x" {
  count = var.apps
  host  = host.a
  image = image.i
  conf  = "written"
}
search "s" { of = trial.t }
trial "t" { on = host.a }
`

var searchOf = schema.Definition("of", "", "trial")

// searchProvider has one step, which does what a test says.
type searchProvider struct {
	imageProvider
	do run
}

func (searchProvider) Type() *schema.Type {
	return &schema.Type{Name: "search", Args: schema.Block{Attrs: []schema.Field{searchOf}}, Last: true}
}

func (p searchProvider) Plan(_ context.Context, c *Change) error {
	for _, r := range surroundings(c.Lab.Get(searchOf.Get(c.Planned.Args)), c.Lab) {
		c.DependOn(r.Addr)
	}
	if c.Action != Keep {
		c.Add(&Step{Kind: "search", Lock: addr("host.a"), Run: p.do})
	}
	return nil
}

func (w *world) searching(do run) *world {
	w.engine = NewEngine(hostProvider{w}, imageProvider{}, appProvider{w}, trialProvider{w}, searchProvider{do: do})
	return w
}

// app returns the image and the conf that are installed.
func (w *world) app() (text string) {
	for _, m := range w.machines {
		text = m.app.image + " " + m.app.conf
	}
	return text
}

func variation(key, text string) Variation {
	return Variation{addr("app.x[0]"), map[string]string{key: text}}
}

func tour(seen func(*Lab)) run {
	return func(ctx context.Context, task *Task) error {
		for _, v := range []Variation{variation("conf", "other"), variation("var.content", "two")} {
			lab, err := task.Vary(ctx, v)
			if err != nil {
				return err
			}
			seen(lab)
		}
		return nil
	}
}

func TestVariationsAreInstalledAndTakenBack(t *testing.T) {
	w := newWorld(t)
	var installed, told []string
	w.searching(tour(func(lab *Lab) {
		app := lab.Get(addr("app.x[0]"))
		installed, told = append(installed, w.app()), append(told, runs.Get(app.Computed)+" "+conf.Get(app.Args))
		if lab.Get(addr("trial.t")) == nil {
			t.Error("the varied lab lacks the definition")
		}
	}))
	p := w.planWith(searched, Options{Partial: true, Targets: addrs("search.s")})
	wantSet(t, "a target", actions(p), "create host.a", "create image.i", "create app.x[0]", "create search.s")
	w.apply(p)
	if want := []string{"one other", "two written"}; !slices.Equal(installed, want) || !slices.Equal(told, want) || w.app() != "one written" {
		t.Errorf("installed %q, told %q, and left %q", installed, told, w.app())
	}
	wantSet(t, "the next plan", actions(w.plan(searched)), "create trial.t")
}

func TestAKilledVariationIsTakenBack(t *testing.T) {
	w := newWorld(t).searching(tour(func(*Lab) {}))
	var kills []*world
	w.changed = func(string) { kills = append(kills, w.fork()) }
	w.apply(w.plan(searched))
	varied := 0
	for i, left := range kills {
		if app := left.app(); app == "one other" || app == "two written" {
			varied++
		}
		left.searching(nothing).apply(left.planWith(searched, Options{Partial: true, Targets: addrs("trial.t")}))
		if left.app() != "one written" {
			t.Errorf("after kill %d the trial ran on %q", i, left.app())
		}
	}
	if varied < 2 {
		t.Errorf("only %d kills met a variation", varied)
	}
}

func TestAnInterruptedVariationIsTakenBack(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	w := newWorld(t).searching(tour(func(*Lab) { interrupt() }))
	result, err := w.plan(searched).Apply(ctx, ApplyOptions{Save: w.save, Parallelism: 1, Observer: unobserved{}})
	if err != nil || !errors.Is(result.Err(), context.Canceled) || w.app() != "one written" || w.state().Lab.Get(addr("app.x[0]")).Status != Ready {
		t.Errorf("%v; %v; it left %q", err, result.Err(), w.app())
	}
}

func TestWhatCannotBeTakenBackIsTainted(t *testing.T) {
	w := newWorld(t)
	w.searching(func(ctx context.Context, task *Task) error {
		_, err := task.Vary(ctx, variation("conf", "other"))
		w.fail = func(string) error { return errors.New("refused") }
		return err
	})
	result := w.try(w.planWith(searched, Options{Partial: true, Targets: addrs("search.s")}))
	if result.OK() || w.state().Lab.Get(addr("host.a")).Status != Tainted {
		t.Errorf("the host is fit for use after: %v", result.Err())
	}
}

// editedApp is an app whose image is a file that may be written at any time.
type editedApp struct {
	appProvider
	file *string
}

func (p editedApp) Check(r *Resource, _ *Lab) hcl.Diagnostics {
	runs.Set(r.Computed, *p.file)
	return nil
}

func TestAVariationInstallsNoEditedFile(t *testing.T) {
	w, file := newWorld(t), "approved"
	w.engine = NewEngine(hostProvider{w}, imageProvider{}, editedApp{appProvider{w}, &file}, trialProvider{w}, searchProvider{do: tour(func(*Lab) { file = "edited" })})
	result := w.try(w.planWith(searched, Options{Partial: true, Targets: addrs("search.s")}))
	if result.OK() || !strings.Contains(result.Err().Error(), "app.x[0] has changed since the plan") {
		t.Errorf("the search ended with: %v", result.Err())
	}
	if w.app() != "approved other" || w.state().Lab.Get(addr("host.a")).Status != Tainted {
		t.Errorf("it left %q, on a host that is %s", w.app(), w.state().Lab.Get(addr("host.a")).Status)
	}
}

// watchfulApp looks for drift while it plans, as a manifest does.
type watchfulApp struct {
	appProvider
	world *world
}

func (p watchfulApp) Plan(ctx context.Context, c *Change) error {
	if c.SeeksDrift() && p.world.app() != runs.Get(c.Prior.Computed)+" "+conf.Get(c.Prior.Args) {
		c.Update("it was edited outside vlab")
	}
	return p.appProvider.Plan(ctx, c)
}

func TestAVariationIsNoDrift(t *testing.T) {
	w := newWorld(t)
	w.engine = NewEngine(hostProvider{w}, imageProvider{}, watchfulApp{appProvider{w}, w}, trialProvider{w}, searchProvider{do: tour(func(*Lab) {})})
	if result := w.try(w.planWith(searched, Options{Partial: true, Targets: addrs("search.s")})); !result.OK() || w.app() != "one written" {
		t.Errorf("the search left %q, and ended with: %v", w.app(), result.Err())
	}
}

func TestVariedLabs(t *testing.T) {
	lab := newWorld(t).searching(nothing).plan(searched).Declared()
	describe := func(v Variation) string {
		for key := range v.Settings {
			if err := lab.CanVary(v.Of, key); err != nil {
				return err.Error()
			}
		}
		varied, diags := lab.Varied(v)
		if diags.HasErrors() {
			return diags[slices.IndexFunc(diags, func(d *hcl.Diagnostic) bool { return d.Severity == hcl.DiagError })].Detail
		}
		return runs.Get(varied.Get(v.Of).Computed) + " " + conf.Get(varied.Get(v.Of).Args)
	}
	for _, test := range []struct {
		v    Variation
		want string
	}{
		{variation("conf", "other"), "one other"},
		{variation("var.content", "two"), "two written"},
		{Variation{addr("app.x[0]"), map[string]string{"conf": "other", "var.content": "two"}}, "two other"},
		{Variation{Of: addr("app.x[0]")}, "one written"},
		{variation("cnof", ""), `there is no argument "cnof"`},
		{variation("conf.part", ""), "conf has no parts"},
		{variation("host", ""), "host cannot change in place"},
		{variation("var.token", ""), "the variable is sensitive"},
		{variation("var.none", ""), `no variable "none"`},
		{variation("var.label", "new"), "would change label of host.a"},
		{variation("var.apps", "2"), "would add app.x[1]"},
		{variation("var.apps", "0"), "would remove app.x[0]"},
	} {
		if got := describe(test.v); !strings.Contains(got, test.want) {
			t.Errorf("%v gives %q, not %q", test.v.Settings, got, test.want)
		}
	}
}
