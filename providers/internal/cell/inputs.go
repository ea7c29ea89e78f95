package cell

import (
	"cmp"
	"maps"
	"slices"

	"vlab/internal/phrase"
	"vlab/internal/record"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/schema"
)

// Surroundings returns the cell's clusters, all that lives in them, and the images that its faults name.
func Surroundings(args *schema.Values, in *plan.Lab) []*plan.Resource {
	var all []*plan.Resource
	for _, env := range on.Get(args) {
		all = append(append(all, home(env, in)), in.Residents(home(env, in).Addr)...)
		all = append(all, injectedBlocks(home(env, in).Addr, in)...)
	}
	for _, block := range imageBlocks(args) {
		if !block.IsZero() {
			all = append(all, in.Get(block))
		}
	}
	return all
}

// InputsOf returns all that a cell's results depend on. In a plan, what is not known yet has a
// value that no stored series has.
func InputsOf(cell *plan.Resource, in *plan.Lab) record.Inputs {
	own, env := map[string]string{}, in.Get(on.Get(cell.Args)[0])
	here := site{cluster: home(env.Addr, in)}
	if env != here.cluster {
		here.blocks = []*plan.Resource{env}
	}
	for _, s := range cell.Args.Settings() {
		if !s.In(expect.Name) && !s.In(runs.Name()) && !s.In(warmups.Name()) && !s.In(capture.Name()) {
			if s.In(faultBlock.Name) { // it is the same fault on a cluster with other addresses
				s.Text = here.anonymize(s.Text)
			}
			own[s.Path] = cmp.Or(s.Digest, s.Text)
		}
	}
	inputs := record.Inputs{cell.Addr.String(): own}
	for _, r := range Surroundings(cell.Args, in) {
		settings := SettingsOf(r.Args)
		settings["id"] = r.ID
		if attr.Content.IsSet(r.Computed) {
			settings[attr.Content.Name()] = attr.Content.Get(r.Computed)
		}
		if rendered := attr.Rendered.Get(r.Computed); rendered != "" {
			settings[attr.Rendered.Name()] = rendered
		}
		inputs[r.Addr.String()] = settings
	}
	return inputs
}

// SettingsOf returns a block's arguments as inputs, but for some that are named.
func SettingsOf(args *schema.Values, except ...string) map[string]string {
	settings := map[string]string{}
	for _, s := range args.Settings() {
		if !slices.ContainsFunc(except, s.In) {
			settings[s.Path] = cmp.Or(s.Digest, s.Text)
		}
	}
	return settings
}

// chosenOf returns the paths of the inputs that the user set, in the block or outside it.
func chosenOf(cell *plan.Resource, in *plan.Lab, inputs record.Inputs) map[string][]string {
	chosen := map[string][]string{}
	for _, r := range append(Surroundings(cell.Args, in), cell) {
		var paths []string
		for _, s := range r.Args.Settings() {
			if _, isInput := inputs[r.Addr.String()][s.Path]; isInput && s.Origin != schema.Default {
				paths = append(paths, s.Path)
			}
		}
		if paths != nil {
			chosen[r.Addr.String()] = paths
		}
	}
	return chosen
}

// derivedOf returns the settings of the cell's load balancers that are none of their arguments.
func (p Provider) derivedOf(cell *plan.Resource, in *plan.Lab) record.Inputs {
	derived := record.Inputs{}
	for _, env := range on.Get(cell.Args) {
		if b := p.balancers[env.Type]; b != nil {
			if settings := b.Derived(in.Get(env)); len(settings) > 0 {
				derived[env.String()] = settings
			}
		}
	}
	return derived
}

// Cause says why inputs differ, or returns "" if they do not.
func Cause(self schema.Addr, before, after record.Inputs) string {
	addrs := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	slices.Sort(addrs)
	var causes []string
	pending := false
	for _, addr := range slices.Compact(addrs) {
		switch old, current := before[addr], after[addr]; {
		case addr == self.String() && maps.EqualFunc(old, current, sameOrUnknown):
			pending = slices.Contains(slices.Collect(maps.Values(current)), schema.UnknownText)
		case maps.EqualFunc(old, current, record.SameInput):
		case addr == self.String():
			causes = append(causes, "its arguments changed")
		case current == nil:
			causes = append(causes, addr+" is no longer part of it")
		case old["id"] != current["id"] || old == nil:
			causes = append(causes, addr+" is new")
		default:
			causes = append(causes, addr+" changed")
		}
	}
	if pending && len(causes) == 0 {
		return "its arguments may have changed"
	}
	return phrase.And(causes)
}

func sameOrUnknown(stored, current string) bool {
	return current == schema.UnknownText || record.SameInput(stored, current)
}
