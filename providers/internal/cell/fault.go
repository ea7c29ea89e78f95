package cell

import (
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/phrase"
	"vlab/providers/internal/cell/fault"
	"vlab/providers/internal/cell/observe"
	"vlab/schema"
)

var (
	hold = schema.Duration("hold", "How long the fault lasts. Without it, until the clients have recovered and stayed so, within a cap from the model; "+
		"or if it flaps, half of `every`.").Check(between(time.Second, time.Hour))
	repeat     = schema.Int("repeat", "How many times in one run the fault is injected and undone.", 1, 1000)
	flapEvery  = schema.Duration("every", "The time from one injection to the next.").Check(between(2*time.Second, time.Hour))
	faultBlock = &schema.Nested{Name: "fault", Label: "fault", Occurs: schema.Once, Variants: faultVariants()}
)

func faultVariants() map[string]schema.Block {
	variants := map[string]schema.Block{}
	for _, kind := range fault.Kinds() {
		variants[kind.Name] = schema.Block{Doc: kind.Doc, Attrs: append(kind.Args, hold, repeat, flapEvery)}
	}
	return variants
}

// aim gives an experiment the fault of a block, and its schedule.
func aim(e *observe.Experiment, block *schema.Values) (diags hcl.Diagnostics) {
	kinds := fault.Kinds()
	kind := kinds[slices.IndexFunc(kinds, func(k fault.Kind) bool { return k.Name == block.Label() })]
	e.Fault, diags = kind.Aim(block, fault.Scene{Cluster: e.Cluster, VIP: e.VIP})
	if e.Title = kind.Name; e.Fault.Target != "" {
		e.Title += " of " + e.Fault.Target
	}
	e.Hold, e.Repeat, e.Every = hold.Get(block), max(repeat.Get(block), 1), flapEvery.Get(block)
	switch {
	case e.Repeat == 1 && flapEvery.IsSet(block) && !repeat.IsSet(block):
		return append(diags, block.Errorf(flapEvery, "Missing repeat", "Say how many times the fault comes, or remove every."))
	case e.Repeat == 1:
		return diags
	case !flapEvery.IsSet(block):
		return append(diags, block.Errorf(repeat, "Missing every", `Say how often the fault comes, such as every = "10s".`))
	case e.Hold >= e.Every:
		return append(diags, block.Errorf(hold, "The fault would never end", "hold must be shorter than every, which is %s.", phrase.Duration(e.Every)))
	case e.Hold == 0:
		e.Hold = e.Every / 2
	}
	e.Title += fmt.Sprintf(", %d times every %s", e.Repeat, phrase.Duration(e.Every))
	return diags
}
