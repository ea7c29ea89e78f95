package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/phrase"
	"vlab/schema"
)

// Variation is the lab with some settings other than the HCL has them. Without settings it is the lab as it is written.
type Variation struct {
	// Of is a resource that has a home.
	Of schema.Addr
	// Settings has the text of each value. A key is a path for [schema.Values.Override] in Of, or "var.NAME".
	Settings map[string]string
}

// split returns the variables by name, and the rest by path.
func (v Variation) split() (variables, arguments map[string]string) {
	variables, arguments = map[string]string{}, map[string]string{}
	for key, text := range v.Settings {
		if name, ok := strings.CutPrefix(key, schema.VariablePrefix); ok {
			variables[name] = text
		} else {
			arguments[key] = text
		}
	}
	return variables, arguments
}

// source is what a lab is evaluated from.
type source struct {
	engine *Engine
	config *schema.Config
	vars   schema.Variables
	// incomplete is set if a variation's walk has skipped what lives in a home.
	incomplete bool

	// mu guards varied, and the scope in which a resource's arguments are evaluated again.
	mu sync.Mutex
	// varied has the lab under each setting of variables that has been asked for.
	varied map[string]evaluated
}

type evaluated struct {
	lab   *Lab
	diags hcl.Diagnostics
}

func (e *Engine) newLab(config *schema.Config, vars schema.Variables) *Lab {
	lab := newLab()
	lab.source = &source{engine: e, config: config, vars: vars, varied: map[string]evaluated{}}
	return lab
}

// checked is what it takes to check a resource again.
type checked struct {
	// position counts the resources that came before it.
	position int
	written  func() *schema.Values

	once   sync.Once
	args   *schema.Values
	before *Lab
}

// unchecked returns a resource's arguments as they were written, and the lab that its check saw. Neither may be changed.
func (l *Lab) unchecked(r *Resource) (*schema.Values, *Lab) {
	c := r.checked
	c.once.Do(func() {
		l.source.mu.Lock()
		defer l.source.mu.Unlock()
		c.args, c.before = c.written(), newLab()
		for _, other := range l.All() {
			if other.checked.position < c.position {
				c.before.put(other)
			}
		}
	})
	return c.args, c.before
}

// CanVary says why no [Variation] of a resource can have a key, or returns nil. l is one that a provider is given to check or plan.
func (l *Lab) CanVary(of schema.Addr, key string) error {
	if name, ok := strings.CutPrefix(key, schema.VariablePrefix); ok {
		return l.source.config.CanOverride(name)
	}
	args, _ := l.unchecked(l.Get(of))
	return args.CanOverride(key)
}

// TakesExpression reports whether a [Variation] reads the text for a key as HCL, and not as a string.
func (l *Lab) TakesExpression(key string) bool {
	name, ok := strings.CutPrefix(key, schema.VariablePrefix)
	return ok && l.source.config.TakesExpression(name)
}

// Varied returns a lab that a provider is given to check or plan, under a variation. It asks nothing of the world.
// To be quick for thousands of variations, it checks only v.Of again for its arguments. [Task.Vary] leaves nothing out.
func (l *Lab) Varied(v Variation) (*Lab, hcl.Diagnostics) {
	variables, arguments := v.split()
	base := evaluated{lab: l}
	if len(variables) > 0 {
		base.lab, base.diags = l.underVariables(v.Of, variables)
	}
	if len(arguments) == 0 || base.diags.HasErrors() {
		return base.lab, base.diags
	}
	was := base.lab.Get(v.Of)
	written, before := base.lab.unchecked(was)
	inst := &schema.Instance{Addr: v.Of, Args: written.Clone(), DependsOn: was.DependsOn, Computed: was.Computed.Blank()}
	if diags := override(inst.Args, arguments); diags != nil {
		return nil, diags
	}
	r, diags := l.source.engine.recheck(inst, before, was)
	if diags.HasErrors() {
		return nil, diags
	}
	return base.lab.replacing(r), diags
}

func override(args *schema.Values, settings map[string]string) hcl.Diagnostics {
	for _, path := range slices.Sorted(maps.Keys(settings)) {
		if err := args.Override(path, settings[path]); err != nil {
			return hcl.Diagnostics{args.Errorf(nil, "Invalid value for "+path, "%s", phrase.Sentence(err))}
		}
	}
	return nil
}

// recheck checks an instance that is not planned. It gets the ID of what it varies, and what else no check can tell.
func (e *Engine) recheck(inst *schema.Instance, lab *Lab, was *Resource) (*Resource, hcl.Diagnostics) {
	r, diags := e.check(inst, lab)
	if was != nil {
		r.ID = was.ID
		r.Computed.FillUnknown(was.Computed)
	}
	return r, diags
}

func (l *Lab) underVariables(of schema.Addr, variables map[string]string) (*Lab, hcl.Diagnostics) {
	s, v := l.source, Variation{Of: of, Settings: map[string]string{}}
	for name, text := range variables {
		v.Settings[schema.VariablePrefix+name] = text
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// l grows while it is evaluated, and a later search must find its own definitions.
	key := fmt.Sprintf("%d %s %q", l.size(), of, variables)
	if _, done := s.varied[key]; !done {
		lab, diags := l.Evaluated(v)
		s.varied[key] = evaluated{lab, diags}
	}
	return s.varied[key].lab, s.varied[key].diags
}

// Evaluated is like [Lab.Varied], and checks every resource again. It is not safe for concurrent use.
func (l *Lab) Evaluated(v Variation) (*Lab, hcl.Diagnostics) {
	return l.source.evaluate(l, v, func(inst *schema.Instance, lab *Lab) (*Resource, hcl.Diagnostics) {
		return l.source.engine.recheck(inst, lab, l.Get(inst.Addr))
	})
}

// Incomplete reports whether a lab under other variables lacks blocks, as when a lab is validated without a value for each variable.
func (l *Lab) Incomplete() bool { return l.source.incomplete }

// evaluate walks the configuration under a variation. It refuses one that the lab could not be brought to in place.
// The lab has no resource that reads definitions, for that is a search, which would vary it further.
func (s *source) evaluate(base *Lab, v Variation, check func(*schema.Instance, *Lab) (*Resource, hcl.Diagnostics)) (*Lab, hcl.Diagnostics) {
	variables, arguments := v.split()
	vars := s.vars
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		var diags hcl.Diagnostics
		if vars, diags = s.config.Override(vars, name, variables[name]); diags.HasErrors() {
			return nil, diags
		}
	}
	lab := s.engine.newLab(s.config, vars)
	_, skippedIn, diags := s.config.WalkPartly(vars, func(inst *schema.Instance) hcl.Diagnostics {
		if len(inst.Args.Definitions()) > 0 {
			return nil
		}
		if inst.Addr == v.Of {
			if diags := override(inst.Args, arguments); diags != nil {
				return diags
			}
		}
		r, diags := check(inst, lab)
		if !diags.HasErrors() {
			lab.put(r)
			inst.ID, inst.Computed = r.ID, r.Computed
		}
		return diags
	})
	if diags.HasErrors() {
		return nil, diags
	}
	lab.source.incomplete = len(skippedIn) > 0
	if err := checkInPlace(base, lab, base.Get(v.Of).Args.Home()); err != nil {
		return nil, append(diags, diagnostic("Cannot be tried on one cluster", err))
	}
	return lab, diags
}

// checkInPlace refuses a varied lab in which a home differs, or in which anything must be made or removed for it.
func checkInPlace(base, varied *Lab, home schema.Addr) error {
	for _, was := range base.All() {
		if varied.Get(was.Addr) == nil && len(was.Args.Definitions()) == 0 {
			return fmt.Errorf("it would remove %s", was.Addr)
		}
	}
	for _, addr := range slices.SortedFunc(maps.Keys(varied.within(home)), schema.Addr.Compare) {
		was := base.Get(addr)
		if was == nil {
			return fmt.Errorf("it would add %s", addr)
		}
		for _, d := range schema.Diff(was.Args, varied.Get(addr).Args) {
			if (addr == home || d.Replaces()) && d.Old.Text != d.New.Text {
				return fmt.Errorf("it would change %s of %s", d.Setting().Path, addr)
			}
		}
	}
	return nil
}

// within returns a home, what lives in it, and all that those depend on.
func (l *Lab) within(home schema.Addr) map[schema.Addr]bool {
	found, queue := map[schema.Addr]bool{}, append(l.Residents(home), l.Get(home))
	for ; len(queue) > 0; queue = queue[1:] {
		if r := queue[0]; r != nil && !found[r.Addr] {
			found[r.Addr] = true
			for _, addr := range r.DependsOn {
				queue = append(queue, l.Get(addr))
			}
		}
	}
	return found
}
