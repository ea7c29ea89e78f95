package plan

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"

	"vlab/schema"
)

// The fake block types have the shapes of the real ones: a host is a home like a cluster, an app
// lives in one and needs an image loaded there, and a trial keeps a series of runs.
// Their side effects fail when they come in the wrong order.
var (
	size    = schema.Int("size", "", 1, 9).Default(1).Replaces()
	label   = schema.String("label", "").Default("")
	network = schema.String("network", "")

	content = schema.String("content", "").Default("one")

	home   = schema.Ref("host", "", "host").Home()
	image  = schema.Ref("image", "", "image").Required()
	conf   = schema.String("conf", "").Default("").Late()
	holder = schema.String("holder", "").Default("east")
	runs   = schema.String("runs", "")

	on      = schema.Refs("on", "", "host").Required()
	repeats = schema.Int("repeats", "", 1, 9).Default(1)
	rival   = schema.Peer("rival", "", "trial")
	spends  = schema.Bool("spends", "").Default(false)
	total   = schema.Int("total", "", 0, 99)
)

func fakeType(name string, computed []schema.Field, args ...schema.Field) *schema.Type {
	return &schema.Type{Name: name, Args: schema.Block{Attrs: args}, Computed: schema.Block{Attrs: computed}, Last: name == "trial"}
}

type hostProvider struct{ *world }

func (hostProvider) Type() *schema.Type {
	return fakeType("host", []schema.Field{network}, size, label)
}

func (hostProvider) Check(*Resource, *Lab) hcl.Diagnostics { return nil }

func (p hostProvider) Refresh(_ context.Context, r *Resource, _ *Lab) (Drift, error) {
	if p.fail != nil {
		if err := p.fail("refresh " + r.Addr.String()); err != nil {
			return Drift{}, err
		}
	}
	switch m, exists := p.machine(r.ID); {
	case !exists:
		return Drift{Repair: Create, Reason: "it is gone"}, nil
	case !m.up:
		return Drift{Repair: Update, Reason: "it is stopped", Down: true}, nil
	default:
		return Drift{}, nil
	}
}

func (p hostProvider) Plan(_ context.Context, c *Change) error {
	if c.New() {
		c.Add(&Step{Kind: CreateStep, Lock: c.Addr, Noise: Noisy, Estimate: 30 * time.Second, Run: p.create})
	} else if c.Action == Update {
		c.Add(&Step{Kind: UpdateStep, Lock: c.Addr, Run: p.settle})
	}
	return nil
}

func (p hostProvider) create(ctx context.Context, task *Task) error {
	r, name := task.Resource, task.Resource.Addr.String()
	err := p.do("begin "+name, func() error {
		for _, m := range p.machines {
			if m.name == name {
				return errors.New("it is made twice")
			}
		}
		if p.most > 0 && len(p.machines) >= p.most {
			return fmt.Errorf("%d machines exist already", len(p.machines))
		}
		p.machines[r.ID] = machine{name: name, size: size.Get(r.Args), images: " "}
		return nil
	})
	if err != nil {
		return err
	}
	network.Set(r.Computed, "net-"+r.ID)
	task.Meanwhile(ctx)
	return p.settle(ctx, task)
}

func (p hostProvider) settle(_ context.Context, task *Task) error {
	r := task.Resource
	return p.do("settle "+r.Addr.String(), func() error {
		m, exists := p.machines[r.ID]
		if !exists {
			return errors.New("it is gone")
		}
		m.built, m.up, m.label = true, true, label.Get(r.Args)
		p.machines[r.ID] = m
		return nil
	})
}

func (p hostProvider) Delete(c *Change) *Step {
	return &Step{Lock: c.Addr, Noise: Noisy, Run: func(_ context.Context, task *Task) error {
		id := task.Resource.ID
		if _, exists := p.machine(id); !exists {
			return nil
		}
		err := p.do("gut "+c.Addr.String(), func() error {
			p.machines[id] = machine{name: c.Addr.String(), up: true} // a refresh finds nothing wrong with it
			return nil
		})
		if err != nil {
			return err
		}
		return p.do("remove "+c.Addr.String(), func() error {
			delete(p.machines, id)
			return nil
		})
	}}
}

// imageProvider has only its arguments.
type imageProvider struct{}

func (imageProvider) Type() *schema.Type                    { return fakeType("image", nil, content) }
func (imageProvider) Check(*Resource, *Lab) hcl.Diagnostics { return nil }
func (imageProvider) Plan(context.Context, *Change) error   { return nil }
func (imageProvider) Delete(*Change) *Step                  { return nil }

func (imageProvider) Refresh(context.Context, *Resource, *Lab) (Drift, error) { return Drift{}, nil }

// planLoad returns the shared step that loads an image into a host, or nil if it is there.
func (w *world) planLoad(c *Change, name string, into schema.Addr, needs ...schema.Addr) *Step {
	if m, _ := w.machine(c.Lab.Get(into).ID); !c.Down(into) && strings.Contains(m.images, " "+name+" ") {
		return nil
	}
	id := "load " + name + " into " + into.String()
	var ahead func(context.Context, *Resource) error
	if w.eager {
		ahead = func(_ context.Context, in *Resource) error {
			return w.do("fetch "+name+" for "+in.Addr.String(), func() error { return nil })
		}
	}
	return c.Share(&Step{ID: id, Kind: LoadStep, Addr: into, Noise: Noisy, Estimate: 3 * time.Second, Ahead: ahead, Run: func(_ context.Context, task *Task) error {
		return w.on(task.Lab.Get(into).ID, id, func(m *machine) error {
			m.images += name + " "
			return nil
		})
	}}, append(needs, into)...)
}

type appProvider struct{ *world }

func (appProvider) Type() *schema.Type {
	return fakeType("app", []schema.Field{runs}, home, image, conf, holder)
}

func (appProvider) Check(r *Resource, lab *Lab) hcl.Diagnostics {
	runs.Set(r.Computed, content.Get(lab.Get(image.Get(r.Args)).Args))
	return nil
}

func (p appProvider) Refresh(_ context.Context, r *Resource, state *Lab) (Drift, error) {
	switch m, _ := p.machine(state.Get(home.Get(r.Args)).ID); {
	case !m.up:
		return Drift{}, errors.New("its host does not answer")
	case m.app.id != r.ID:
		return Drift{Repair: Update, Reason: "it was uninstalled"}, nil
	default:
		return Drift{}, nil
	}
}

func (p appProvider) step(verb string, f func(*Resource, *machine) error) run {
	return func(_ context.Context, task *Task) error {
		r := task.Resource
		return p.on(task.Lab.Get(home.Get(r.Args)).ID, verb+" "+r.Addr.String(), func(m *machine) error { return f(r, m) })
	}
}

func (p appProvider) Plan(_ context.Context, c *Change) error {
	in, name := home.Get(c.Planned.Args), runs.Get(c.Planned.Computed)
	otherImage := c.Prior != nil && runs.Get(c.Prior.Computed) != name
	if otherImage {
		c.Update("its image has other content")
	}
	if c.Action == Keep {
		return nil
	}
	var install *Step
	if otherImage || c.TouchesMoreThan(holder.Name()) {
		install = &Step{Kind: UpdateStep, Lock: in, After: []*Step{p.planLoad(c, name, in, image.Get(c.Planned.Args))}}
		install.Run = p.step("install", func(r *Resource, m *machine) error {
			if m.app.id != "" && m.app.id != r.ID || !strings.Contains(m.images, " "+name+" ") {
				return fmt.Errorf("another app is in the way, or the image is missing: %+v", m)
			}
			m.app = installed{id: r.ID, image: name, conf: conf.Get(r.Args)}
			return nil
		})
		if c.New() {
			install.Kind = CreateStep
		}
		c.Add(install)
	}
	c.Add(&Step{Kind: MoveStep, Lock: in, After: []*Step{install}, Run: p.step("move", func(r *Resource, m *machine) error {
		m.app.holder = holder.Get(r.Args)
		return nil
	})})
	return nil
}

func (p appProvider) Delete(c *Change) *Step {
	return &Step{Lock: home.Get(c.Prior.Args), Run: p.step("uninstall", func(_ *Resource, m *machine) error {
		m.app = installed{} // whichever it is, as with objects that go by name
		return nil
	})}
}

type trialProvider struct{ *world }

func (trialProvider) Type() *schema.Type {
	return fakeType("trial", []schema.Field{total}, on, repeats, rival, spends)
}

func (trialProvider) Check(*Resource, *Lab) hcl.Diagnostics { return nil }
func (trialProvider) Delete(*Change) *Step                  { return nil }

func (trialProvider) Refresh(context.Context, *Resource, *Lab) (Drift, error) { return Drift{}, nil }

func surroundings(trial *Resource, lab *Lab) (all []*Resource) {
	for _, host := range on.Get(trial.Args) {
		all = append(append(all, lab.Get(host)), lab.Residents(host)...)
	}
	return all
}

func inputs(trial *Resource, lab *Lab) string {
	var b strings.Builder
	for _, r := range surroundings(trial, lab) {
		b.WriteString(r.ID)
		for _, s := range append(r.Args.Settings(), r.Computed.Settings()...) {
			b.WriteString(" " + s.Text)
		}
	}
	return b.String()
}

func (p trialProvider) Plan(_ context.Context, c *Change) error {
	for _, r := range surroundings(c.Planned, c.Lab) {
		c.DependOn(r.Addr)
	}
	done := p.series[c.Planned.ID]
	if done.inputs != inputs(c.Planned, c.Lab) {
		c.Replace("its inputs changed")
		done = series{}
	}
	var steps []*Step
	for i, host := range on.Get(c.Planned.Args) {
		if left := repeats.Get(c.Planned.Args) - done.runs[i]; left > 0 {
			c.Update("runs are missing")
			steps = append(steps, c.Add(&Step{
				Kind: "run", ID: fmt.Sprint("run ", c.Addr, " on ", host), After: []*Step{p.planLoad(c, "probe", host)},
				Lock: host, Destructive: spends.Get(c.Planned.Args), Noise: NeedsQuiet, Estimate: time.Duration(left) * time.Minute, Run: p.runs(i, left),
			}))
		}
	}
	if awaited := c.Awaits(rival.Get(c.Planned.Args)); len(awaited) > 0 {
		c.Update("its rival changes")
		steps = append(steps, awaited...)
	}
	if c.Action != Keep {
		total.SetUnknown(c.Planned.Computed)
		c.Add(&Step{Kind: "judge", After: steps, Run: func(_ context.Context, task *Task) error {
			p.mu.Lock()
			defer p.mu.Unlock()
			done := p.series[task.Resource.ID].runs
			if other := task.Reached.Get(rival.Get(task.Resource.Args)); other != nil {
				done[0] += total.Get(other.Computed)
			}
			total.Set(task.Resource.Computed, done[0]+done[1])
			return nil
		}})
	}
	return nil
}

func (p trialProvider) runs(i, left int) run {
	return func(_ context.Context, task *Task) (err error) {
		r := task.Resource
		host := task.Lab.Get(on.Get(r.Args)[i])
		if spends.Get(r.Args) {
			err = task.Taint()
		}
		for ; left > 0 && err == nil; left-- {
			err = p.on(host.ID, fmt.Sprint("run ", r.Addr, " on ", host.Addr), func(m *machine) error {
				var app string
				for _, resident := range task.Lab.Residents(host.Addr) {
					app = resident.ID
				}
				s := p.series[r.ID]
				s.inputs = inputs(r, task.Lab)
				switch s.runs[i]++; {
				case s.runs[i] > repeats.Get(r.Args):
					return errors.New("a finished run is repeated")
				case m.app.id != app || app != "" && m.app.holder == "" || !strings.Contains(m.images, " probe "):
					return fmt.Errorf("the machine is not ready: %+v", m)
				}
				p.series[r.ID] = s
				return nil
			})
		}
		return err
	}
}
