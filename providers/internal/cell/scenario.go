package cell

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/balancer"
	"vlab/internal/experiment"
	"vlab/internal/fault"
	"vlab/internal/images"
	"vlab/internal/phrase"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/schema"
)

const mostFaults = 100

var (
	when = schema.Enum("when", "What this fault waits for after the previous fault is in place. "+
		"`takeover` waits until another node has the VIP, and `recovered` until the clients have recovered. "+
		"The first fault cannot have a `when`.", string(experiment.Takeover), string(experiment.Recovered))
	after = schema.Duration("after", "How long this fault waits after its `when`. "+
		"Without `when`, the wait counts from time zero, when the first fault is in place.").Check(attr.Between(0, time.Hour))
	hold = schema.Duration("hold", "How long the fault lasts. "+
		"By default it lasts until the clients have recovered from all faults and stayed so, up to a limit that vlab derives from the timers. "+
		"With `repeat`, the default is half of `every`.").Check(attr.Between(time.Second, time.Hour))
	repeat    = schema.Int("repeat", "How many times in one run the fault is injected and undone.", 1, 1000)
	flapEvery = schema.Duration("every", "With `repeat`, the time from one injection to the next.").Check(attr.Between(2*time.Second, time.Hour))
	// faultBlock reads the blocks. Their kinds depend on the load balancers.
	faultBlock = &schema.Nested{Name: "fault", Label: "fault", Occurs: schema.Sequence}
)

func (p Provider) faultSchema() *schema.Nested {
	block := *faultBlock
	block.Variants = map[string]schema.Block{}
	for name, kind := range p.kinds {
		block.Variants[name] = schema.Block{Doc: kind.Doc, Attrs: slices.Concat(kind.Args, []schema.Field{when, after, hold, repeat, flapEvery})}
	}
	return &block
}

func (p Provider) completeFaults(args *schema.Values, vip *balancer.VIP) {
	for _, block := range faultBlock.All(args) {
		if complete := p.kinds[block.Label()].Complete; complete != nil {
			complete(block, vip)
		}
	}
	if p.destroys(args) != "" && !args.Given(runs) {
		runs.Set(args, len(on.Get(args)))
	}
	if p.destroys(args) != "" && !args.Given(warmups) {
		warmups.Set(args, 0)
	}
}

// scenarioOf reads the fault blocks for an experiment that has all else but the places of its replicas and clients.
func (p Provider) scenarioOf(args *schema.Values, e experiment.Experiment, in *plan.Lab) (scenario experiment.Scenario, diags hcl.Diagnostics) {
	blocks := faultBlock.All(args)
	if len(blocks) > mostFaults {
		return nil, hcl.Diagnostics{blocks[mostFaults].Errorf(nil, "Too many faults", "A cell has at most %d. For one that recurs, set repeat.", mostFaults)}
	}
	scene := fault.Scene{
		Cluster: e.Cluster, VIP: e.VIP, Holder: e.Holder(), Workload: e.Workload,
		ByName: e.Clients.Any(func(g experiment.Group) bool { return g.ByName }), Keeps: e.Clients.Any(experiment.Group.Keeps),
		Image: func(choice schema.Choice) images.Image { return attr.Chosen(choice, in) },
	}
	for i, block := range blocks {
		step, problems := experiment.NewStep(p.kinds[block.Label()], block, scene, i > 0)
		diags = slices.Concat(diags, problems, scheduleEnd(&step, block), scheduleStart(&step, block, i, e.VIP))
		if step.Hold > 0 && step.Hold < e.Clients.Every() && !diags.HasErrors() {
			diags = append(diags, block.Errorf(nil, "No request may meet the fault",
				"It lasts %s, and the clients send every %s. Raise hold, or lower every in clients.", phrase.Duration(step.Hold), phrase.Duration(e.Clients.Every())))
		}
		scenario = append(scenario, step)
	}
	return scenario, diags
}

func scheduleStart(step *experiment.Step, block *schema.Values, position int, vip *balancer.VIP) hcl.Diagnostics {
	step.Cue, step.After = experiment.Cue(when.Get(block)), after.Get(block)
	const timeZero = "Time zero is when it is in place. Remove %s, or put another fault before this one."
	switch {
	case position == 0 && step.Cue != experiment.TimeZero:
		return hcl.Diagnostics{block.Errorf(when, "The first fault waits for nothing", timeZero, when.Name())}
	case position == 0 && step.After > 0:
		return hcl.Diagnostics{block.Errorf(after, "The first fault waits for nothing", timeZero, after.Name())}
	case position == 0:
		return nil
	case step.Cue == experiment.Takeover && (vip == nil || len(vip.Nodes) < 2):
		return hcl.Diagnostics{block.Errorf(when, "No takeover can come", "That needs a cell with a VIP, and two nodes that can have it.")}
	}
	cue := map[experiment.Cue]string{experiment.TimeZero: "time zero", experiment.Takeover: "the takeover", experiment.Recovered: "the recovery"}[step.Cue]
	if step.After > 0 {
		step.Title += ", " + phrase.Duration(step.After) + " after " + cue
	} else {
		step.Title += ", at " + cue
	}
	return nil
}

func scheduleEnd(step *experiment.Step, block *schema.Values) hcl.Diagnostics {
	if step.Rounds != nil {
		return scheduleRounds(step, block)
	}
	step.Hold, step.Repeat, step.Every = hold.Get(block), max(repeat.Get(block), 1), flapEvery.Get(block)
	switch {
	case flapEvery.IsSet(block) && !repeat.IsSet(block):
		return hcl.Diagnostics{block.Errorf(flapEvery, "Missing repeat", "Say how many times the fault comes, or remove every.")}
	case step.Repeat == 1:
		step.Hold = cmp.Or(step.Hold, step.DefaultHold)
		return nil
	case step.Stays:
		return hcl.Diagnostics{block.Errorf(repeat, "This fault cannot flap", "This %s is undone only after the run.", block.Label())}
	case step.Destructive:
		return hcl.Diagnostics{block.Errorf(repeat, "This fault cannot flap", "%s has no undo.", block.Label())}
	case !flapEvery.IsSet(block):
		return hcl.Diagnostics{block.Errorf(repeat, "Missing every", `Say how often the fault comes, such as every = "10s".`)}
	case step.Hold >= step.Every:
		return hcl.Diagnostics{block.Errorf(hold, "The fault would never end", "hold must be shorter than every, which is %s.", phrase.Duration(step.Every))}
	}
	step.Hold = cmp.Or(step.Hold, step.Every/2)
	step.Title += fmt.Sprintf(", %d times every %s", step.Repeat, phrase.Duration(step.Every))
	return nil
}

func scheduleRounds(step *experiment.Step, block *schema.Values) hcl.Diagnostics {
	step.Hold, step.Every, step.Repeat = step.DefaultHold, step.DefaultHold+step.Rounds.Pause, cmp.Or(repeat.Get(block), 2)
	switch total, limited := hold.Lookup(block); {
	case flapEvery.IsSet(block):
		return hcl.Diagnostics{block.Errorf(flapEvery, "This fault has its own pace", "Set interval in place of every.")}
	case limited && repeat.IsSet(block):
		return hcl.Diagnostics{block.Errorf(repeat, "Both hold and repeat", "Either says how many rounds there are. Remove one.")}
	case limited:
		step.Repeat = int((total + step.Every - 1) / step.Every)
	}
	step.Title += ", " + phrase.Count(step.Repeat, "round")
	return nil
}
