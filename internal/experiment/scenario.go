package experiment

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/fault"
	"vlab/internal/predict"
	"vlab/schema"
)

// Scenario is the faults of a run, each with its start and its end. Time zero is when the first is in place.
type Scenario []Step

// Step is one fault of a scenario.
type Step struct {
	// Fault is the one that meets the first holder. Later steps have one in ByHolder for each node that may have the
	// VIP when they start.
	Fault
	ByHolder map[string]Fault
	// Title names the fault and its schedule.
	Title string

	// The step starts After its Cue.
	Cue   Cue
	After time.Duration
	// Hold is zero if the fault lasts until all the others have come, those with a Hold have ended, and clients have recovered.
	Hold time.Duration
	// The fault is injected Repeat times, one Every after the other.
	Repeat int
	Every  time.Duration
}

// Fault is a fault with what to expect of it.
type Fault struct {
	fault.Fault
	// Expected is over all groups of clients.
	Expected predict.Model
	groups   []groupModel
}

// Cue is what a step waits for.
type Cue string

// The cues. All but [TimeZero] are looked for once the step before is in place.
const (
	TimeZero  Cue = ""
	Takeover  Cue = "takeover"
	Recovered Cue = "recovered"
)

// NewStep finds a fault's target, and leaves its schedule to the caller. That of a later one may depend on who has the VIP by then.
func NewStep(kind fault.Kind, args *schema.Values, scene fault.Scene, later bool) (Step, hcl.Diagnostics) {
	first, diags := kind.Fault(args, scene)
	step := Step{Fault: Fault{Fault: first}, Title: first.String()}
	if !later || scene.VIP == nil || diags.HasErrors() {
		return step, diags
	}
	step.ByHolder = map[string]Fault{}
	for _, scene.Holder = range scene.VIP.Nodes {
		f, _ := kind.Fault(args, scene) // any node that can have the VIP is as good a target as the first
		if slices.Equal(f.Nodes, first.Nodes) {
			f = first // it is the one that gets prepared
		}
		step.ByHolder[scene.Holder] = Fault{Fault: f}
	}
	if holder := scene.VIP.Holder; step.FollowsHolder() {
		step.Title = strings.NewReplacer(
			"zone_loss of "+strconv.Quote(scene.Cluster.Zone(holder)), "zone_loss of the holder's zone", strconv.Quote(holder), "the holder",
		).Replace(step.Title)
	}
	return step, diags
}

// Variants returns all that the step's fault can be.
func (s Step) Variants() []Fault {
	return append([]Fault{s.Fault}, slices.Collect(maps.Values(s.ByHolder))...)
}

// FollowsHolder reports whether the target depends on who has the VIP when the step starts.
func (s Step) FollowsHolder() bool {
	for _, f := range s.ByHolder {
		if !slices.Equal(f.Nodes, s.Nodes) {
			return true
		}
	}
	return false
}

// Any reports whether some step matches.
func (sc Scenario) Any(match func(Step) bool) bool { return slices.ContainsFunc(sc, match) }

// Title names all the faults.
func (sc Scenario) Title() string {
	var titles []string
	for _, s := range sc {
		titles = append(titles, s.Title)
	}
	return strings.Join(titles, "; then ")
}

// Nodes returns those that the scenario may act on.
func (sc Scenario) Nodes() []string { return sc.nodes(func(Step) bool { return true }) }

// Isolated returns the nodes that the scenario may cut off.
func (sc Scenario) Isolated() []string { return sc.nodes(func(s Step) bool { return s.Isolates }) }

func (sc Scenario) nodes(of func(Step) bool) (nodes []string) {
	for _, s := range sc {
		if of(s) {
			nodes = append(nodes, s.Nodes...)
			for _, f := range s.ByHolder {
				nodes = append(nodes, f.Nodes...)
			}
		}
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

// Destructive reports whether the cluster is unfit for use afterwards.
func (sc Scenario) Destructive() bool { return sc.Any(func(s Step) bool { return s.Destructive }) }

// Prediction returns the model that has the bands of the whole scenario. [Experiment.WhyUnpredicted] explains those that it lacks.
func (sc Scenario) Prediction() predict.Model { return sc[0].Expected }
