package plan

import (
	"fmt"
	"slices"

	"vlab/internal/phrase"
	"vlab/schema"
)

// Teardown removes each resource as soon as all that depends on it is over, whether that succeeded
// or not.
type Teardown struct {
	// Most, unless it is zero, bounds how many resources of the block type Of exist at once.
	Most int    `json:"most,omitempty"`
	Of   string `json:"of,omitempty"`
}

// tearDown adds a deletion for each planned resource.
func (e *Engine) tearDown(p *Plan, all []*Change) error {
	// users has, for each resource, the steps that must be over before it goes.
	users := map[schema.Addr][]*Step{}
	for _, s := range p.Steps {
		users[s.Addr], users[s.Lock] = append(users[s.Addr], s), append(users[s.Lock], s)
		if s.Kind == DeleteStep {
			for _, addr := range s.change.Prior.DependsOn {
				users[addr] = append(users[addr], s)
			}
		}
	}
	var removals []*Change
	for _, c := range slices.Backward(all) {
		if c.Planned == nil {
			continue
		}
		removal := &Change{
			Addr: c.Addr, Action: Delete, Reason: "afterwards", Prior: c.Planned, Lab: p.whole, PriorLab: p.Prior,
			destroying: true,
		}
		over := distinct(users[c.Addr])
		if c.Planned.Args.Home().IsZero() { // the others go with their homes
			s := e.deleteStep(removal)
			s.ID, s.Kind, s.change, s.Finally = "tear down "+c.Addr.String(), DeleteStep, removal, over
			s.fillDefaults(c.Addr)
			removal.delete, over = s, []*Step{s}
		}
		for _, addr := range c.Planned.DependsOn {
			users[addr] = append(users[addr], over...)
		}
		removals = append(removals, removal)
	}
	slices.Reverse(removals)

	if limit := p.options.Teardown; limit.Most > 0 {
		if err := limit.enforce(all, removals); err != nil {
			return err
		}
	}
	for _, c := range removals {
		if c.delete != nil {
			p.Steps = append(p.Steps, c.delete)
		}
	}
	p.Afterwards, p.Steps = removals, ancestry(p.Steps)
	return nil
}

// lifetime is a resource that counts towards the limit.
type lifetime struct {
	addr schema.Addr
	// births are its first steps, and nil if it exists already.
	births []*Step
	death  *Step
	// outlasts lists those that must have been made before it can go, itself included.
	outlasts []*lifetime
}

// enforce lets each creation beyond the limit wait for a removal. That order is fixed in the plan,
// so an apply cannot run into a deadlock.
func (t *Teardown) enforce(all, removals []*Change) error {
	// Every creation waits for the gate: the removals that bring what exists down to the limit.
	pending, gate := t.lifetimes(all, removals)
	free, born := t.Most, map[*lifetime]bool{}
	for _, l := range pending {
		if born[l] = l.births == nil; born[l] {
			free--
		}
	}
	unborn := func(l *lifetime) []*lifetime {
		return slices.DeleteFunc(slices.Clone(l.outlasts), func(other *lifetime) bool { return born[other] })
	}

	var vacant []*Step // removals whose place nothing has taken yet
	for len(pending) > 0 {
		next := slices.MinFunc(pending, func(a, b *lifetime) int { return len(unborn(a)) - len(unborn(b)) })
		needed := unborn(next)
		if short := len(needed) - free - len(vacant); short > 0 && len(needed) > 0 {
			return t.tooLow(next, t.Most+short)
		}
		for _, l := range needed {
			for ; free < 0; free++ {
				gate, vacant = append(gate, vacant[0]), vacant[1:]
			}
			after := slices.Clone(gate)
			if free > 0 {
				free--
			} else {
				after, vacant = append(after, vacant[0]), vacant[1:]
			}
			for _, s := range l.births {
				s.After = distinct(slices.Concat(s.After, after))
			}
			born[l] = true
		}
		vacant = append(vacant, next.death)
		pending = slices.DeleteFunc(pending, func(l *lifetime) bool { return l == next })
	}
	return nil
}

// lifetimes returns the resources that the limit counts, and the plan's other deletions of their type.
func (t *Teardown) lifetimes(all, removals []*Change) (counted []*lifetime, deletions []*Step) {
	byAddr, byBirth := map[schema.Addr]*lifetime{}, map[*Step]*lifetime{}
	for _, c := range removals {
		if c.Addr.Type == t.Of && c.delete != nil {
			byAddr[c.Addr] = &lifetime{addr: c.Addr, death: c.delete}
			counted = append(counted, byAddr[c.Addr])
		}
	}
	for _, c := range all {
		if c.Addr.Type == t.Of && c.delete != nil {
			deletions = append(deletions, c.delete)
		}
		if l := byAddr[c.Addr]; l != nil && c.New() {
			l.births = c.roots()
			byBirth[l.births[0]] = l
		}
	}
	for _, l := range counted {
		for _, s := range ancestry([]*Step{l.death}) {
			if other := byBirth[s]; other != nil {
				l.outlasts = append(l.outlasts, other)
			}
		}
	}
	return counted, deletions
}

func (t *Teardown) tooLow(stuck *lifetime, needed int) error {
	var others []string
	for _, l := range stuck.outlasts {
		if l != stuck {
			others = append(others, l.addr.String())
		}
	}
	why := ""
	if others != nil {
		why = fmt.Sprintf(": what uses %s also needs %s", stuck.addr, phrase.And(others))
	}
	return fmt.Errorf("the plan needs %s at once, and the limit is %d%s", phrase.Count(needed, t.Of), t.Most, why)
}
