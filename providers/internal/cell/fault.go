package cell

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/fault"
	"vlab/internal/observe"
	"vlab/internal/phrase"
	"vlab/plan"
	"vlab/schema"
)

var (
	hold = schema.Duration("hold", "How long the fault lasts. Without it, until the clients have recovered and stayed so, within a cap from the model; "+
		"or if it flaps, half of `every`.").Check(between(time.Second, time.Hour))
	repeat     = schema.Int("repeat", "How many times in one run the fault is injected and undone.", 1, 1000)
	flapEvery  = schema.Duration("every", "The time from one injection to the next.").Check(between(2*time.Second, time.Hour))
	faultKinds = fault.Kinds()
	faultBlock = &schema.Nested{Name: "fault", Label: "fault", Occurs: schema.Once, Variants: faultVariants()}
)

func faultVariants() map[string]schema.Block {
	variants := map[string]schema.Block{}
	for _, kind := range faultKinds {
		variants[kind.Name] = schema.Block{Doc: kind.Doc, Attrs: slices.Concat(kind.Args, []schema.Field{hold, repeat, flapEvery})}
	}
	return variants
}

// aim gives an experiment the fault of a block, and its schedule.
func aim(e *observe.Experiment, block *schema.Values) (diags hcl.Diagnostics) {
	kind := faultKinds[slices.IndexFunc(faultKinds, func(k fault.Kind) bool { return k.Name == block.Label() })]
	e.Fault, diags = kind.Aim(block, fault.Scene{
		Cluster: e.Cluster, VIP: e.VIP, Replicas: e.Workload.Replicas, OwnServer: e.OwnServer(), ByName: e.Clients.ByName, Pooled: e.Clients.Pooled,
	})
	if e.Title = kind.Name; e.Fault.Target != "" {
		e.Title += " of " + e.Fault.Target
	}
	if e.Fault.Rounds != nil {
		return append(diags, scheduleRounds(e, block)...)
	}
	return append(diags, scheduleFlaps(e, block)...)
}

func scheduleFlaps(e *observe.Experiment, block *schema.Values) hcl.Diagnostics {
	e.Hold, e.Repeat, e.Every = hold.Get(block), max(repeat.Get(block), 1), flapEvery.Get(block)
	switch {
	case flapEvery.IsSet(block) && !repeat.IsSet(block):
		return hcl.Diagnostics{block.Errorf(flapEvery, "Missing repeat", "Say how many times the fault comes, or remove every.")}
	case e.Repeat == 1:
		e.Hold = cmp.Or(e.Hold, e.Fault.Hold)
		return nil
	case e.Fault.Spends:
		return hcl.Diagnostics{block.Errorf(repeat, "This fault cannot flap", "%s has no undo.", block.Label())}
	case !flapEvery.IsSet(block):
		return hcl.Diagnostics{block.Errorf(repeat, "Missing every", `Say how often the fault comes, such as every = "10s".`)}
	case e.Hold >= e.Every:
		return hcl.Diagnostics{block.Errorf(hold, "The fault would never end", "hold must be shorter than every, which is %s.", phrase.Duration(e.Every))}
	}
	e.Hold = cmp.Or(e.Hold, e.Every/2)
	e.Title += fmt.Sprintf(", %d times every %s", e.Repeat, phrase.Duration(e.Every))
	return nil
}

func scheduleRounds(e *observe.Experiment, block *schema.Values) hcl.Diagnostics {
	e.Hold, e.Every, e.Repeat = e.Fault.Hold, e.Fault.Hold+e.Fault.Rounds.Pause, cmp.Or(repeat.Get(block), 2)
	switch total, limited := hold.Lookup(block); {
	case flapEvery.IsSet(block):
		return hcl.Diagnostics{block.Errorf(flapEvery, "This fault has its own pace", "Set interval in place of every.")}
	case limited && repeat.IsSet(block):
		return hcl.Diagnostics{block.Errorf(repeat, "Both hold and repeat", "Either says how many rounds there are. Remove one.")}
	case limited:
		e.Repeat = int((total + e.Every - 1) / e.Every)
	}
	e.Title += ", " + phrase.Count(e.Repeat, "round")
	return nil
}

// checkSpending holds a cell whose fault uses a cluster up to one run on each, and fills in the defaults.
func checkSpending(r *plan.Resource, planned *plan.Lab) hcl.Diagnostics {
	envs, kind := on.Get(r.Args), faultBlock.One(r.Args).Label()
	if !r.Args.Given(runs) {
		runs.Set(r.Args, len(envs))
	}
	if !r.Args.Given(warmups) {
		warmups.Set(r.Args, 0)
	}
	switch {
	case runs.Get(r.Args) > len(envs):
		return hcl.Diagnostics{r.Args.Errorf(runs, "One run for each cluster",
			"%s uses a cluster up, and on names %s. For more runs, give the cluster a count.", kind, phrase.Count(len(envs), "environment"))}
	case warmups.Get(r.Args) > 0:
		return hcl.Diagnostics{r.Args.Errorf(warmups, "No cluster for a warm-up", "%s uses a cluster up. Remove warmups.", kind)}
	}
	for _, other := range planned.All() {
		if other.Addr.Type != TypeName || faultBlock.One(other.Args).Label() != kind {
			continue
		}
		theirs := surroundings(other.Args, planned)
		if slices.ContainsFunc(surroundings(r.Args, planned), func(ours *plan.Resource) bool { return slices.Contains(theirs, ours) }) {
			return hcl.Diagnostics{r.Args.Errorf(on, "The cluster would be used up", "%s has %s on it already. Give this cell a cluster of its own.", other.Addr, kind)}
		}
	}
	return nil
}
