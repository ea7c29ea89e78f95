package view

import (
	"bufio"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"vlab/internal/phrase"
	"vlab/plan"
	"vlab/schema"
)

// Plan prints a plan as text.
func (u *UI) Plan(p Plan) {
	if p.Empty() {
		u.out.print(u.out.paint(green, "No changes.") + " " + oneLine(p.whyEmpty()) + "\n")
		return
	}
	out := bufio.NewWriterSize(u.out, 1<<15)
	for _, c := range p.Changes {
		if !c.Teardown {
			fmt.Fprintln(out, u.change(c))
		}
	}
	for _, o := range p.Outputs {
		fmt.Fprintln(out, u.symbol(o.action()), u.out.paint(bold, "output."+o.Name), " ", o)
	}
	if len(p.Outputs) > 0 {
		fmt.Fprintln(out)
	}
	fmt.Fprint(out, u.steps(p))
	if limits := p.limits(); limits != "" {
		fmt.Fprintln(out, oneLine(limits))
	}
	fmt.Fprintln(out, u.out.paint(bold, "Plan: ")+p.summary())
	_ = out.Flush() // the stream keeps the error
}

// PlanSaved says how to apply a saved plan.
func (u *UI) PlanSaved(path string) {
	u.err.print("\nSaved. To do exactly this: vlab apply " + printable(shellescape.Quote(path)) + "\n")
}

func (p Plan) whyEmpty() string {
	switch {
	case p.Shards > 0 && len(p.Cells) == 0:
		return fmt.Sprintf("Shard %d/%d has no cell.", p.Shard, p.Shards)
	case p.Base != "" && len(p.Cells) == 0 && len(p.Targets) == 0:
		return "No cell differs from " + p.Base + "."
	default:
		return cmp.Or(p.limits(), "The lab is as its HCL says.")
	}
}

// limits says what a partial plan covers, and is empty for a whole one.
func (p Plan) limits() string {
	var sentences []string
	if len(p.Targets) > 0 {
		sentences = append(sentences, "The plan is limited to "+phrase.And(each(p.Targets, schema.Addr.String))+".")
	}
	switch cells := phrase.Count(len(p.Cells), "cell"); {
	case p.Base != "" && p.Shards > 0:
		sentences = append(sentences, fmt.Sprintf("Of what the changes since %s touch, shard %d/%d has %s.", p.Base, p.Shard, p.Shards, cells))
	case p.Base != "":
		sentences = append(sentences, fmt.Sprintf("The changes since %s touch %s.", p.Base, cells))
	case p.Shards > 0:
		sentences = append(sentences, fmt.Sprintf("Shard %d/%d has %s.", p.Shard, p.Shards, cells))
	}
	return strings.Join(sentences, " ")
}

func (p Plan) summary() string {
	count, afterwards := map[plan.Action]int{}, ""
	for _, c := range p.Changes {
		if c.Teardown {
			afterwards = " Then all of it is destroyed."
		} else {
			count[c.Action]++
		}
	}
	text := fmt.Sprintf("%d to add, %d to change, %d to replace, %d to destroy.%s",
		count[plan.Create], count[plan.Update], count[plan.Replace], count[plan.Delete], afterwards)
	if len(p.Steps) > 0 {
		text += " About " + aboutSeconds(p.Estimate) + "."
	}
	return text
}

func aboutSeconds(s float64) string { return phrase.About(time.Duration(s * float64(time.Second))) }

func (u *UI) symbol(action plan.Action) string {
	switch action {
	case plan.Create:
		return u.out.paint(green, "+")
	case plan.Update:
		return u.out.paint(yellow, "~")
	case plan.Replace:
		return u.out.paint(red, "-") + "/" + u.out.paint(green, "+")
	default:
		return u.out.paint(red, "-")
	}
}

func (u *UI) change(c planChange) string {
	head := u.symbol(c.Action) + " " + u.out.paint(bold, c.Address.String())
	if reason := c.why(); reason != "" {
		head += "   " + printable(reason)
	}
	rows := each(c.settings(), func(d planDifference) []string { return []string{d.Path, printable(c.word(d))} })
	for _, f := range c.compactForecasts() {
		var parts []string
		for _, part := range [][2]string{
			{"predicted ", f.movement()}, {"median ", f.medianMovement()}, {"last measured ", f.Measured}, {"expected ", phrase.And(f.Expected)},
		} {
			if part[1] != "" {
				parts = append(parts, part[0]+part[1])
			}
		}
		rows = append(rows, []string{u.out.paint(bold, f.Metric), strings.Join(parts, "   ")})
	}
	gaps := each(c.Unpredicted, func(g planGap) string {
		return "    " + u.out.paint(faint, printable("no prediction for "+phrase.And(g.Metrics)+": "+g.Reason)) + "\n"
	})
	return head + "\n" + table("    ", rows) + strings.Join(gaps, "")
}

func (c planChange) why() string {
	if len(c.Forecasts) > 0 && c.Action == plan.Replace {
		return "runs again: " + c.Reason
	}
	return c.Reason
}

// fresh reports whether there is nothing to compare the resource with.
func (c planChange) fresh() bool { return c.Action == plan.Create && c.Reason == "" }

// settings leaves out a new cell's expectations, which read better beside its predictions.
func (c planChange) settings() []planDifference {
	return slices.DeleteFunc(slices.Clone(c.Differences), func(d planDifference) bool {
		return c.fresh() && len(c.Forecasts) > 0 && strings.HasPrefix(d.Path, "expect[")
	})
}

func (c planChange) word(d planDifference) string {
	before, after := orNone(d.Old), orNone(d.New)
	switch {
	case d.Old == nil && d.New == nil: // its path says what is left out
		return ""
	case c.fresh():
		return after
	case before == after && after != schema.UnknownText && after != schema.SensitiveText:
		return after + " (made anew)"
	default:
		return before + " -> " + after
	}
}

func orNone(text *string) string {
	if text == nil {
		return "(none)"
	}
	return *text
}

func (o planOutput) action() plan.Action {
	switch {
	case o.Old == nil:
		return plan.Create
	case o.New == nil:
		return plan.Delete
	default:
		return plan.Update
	}
}

func (o planOutput) String() string {
	if o.action() == plan.Update {
		return *o.Old + " -> " + *o.New
	}
	return orNone(cmp.Or(o.Old, o.New))
}

// numberedStep is a step as people see it: by its number, and after only those steps that the
// others do not obviously wait for.
type numberedStep struct {
	planStep
	number int
	after  []int
}

func (p Plan) numberedSteps() []numberedStep {
	numbers := make(map[string]int, len(p.Steps))
	return each(p.Steps, func(s planStep) numberedStep {
		numbers[s.ID] = len(numbers) + 1
		implied := map[string]bool{}
		for _, id := range s.After {
			for _, earlier := range p.Steps[max(numbers[id]-1, 0)].After {
				implied[earlier] = true
			}
		}
		direct := slices.DeleteFunc(slices.Clone(s.After), func(id string) bool { return implied[id] || numbers[id] == 0 })
		return numberedStep{s, numbers[s.ID], slices.Sorted(slices.Values(each(direct, func(id string) int { return numbers[id] })))}
	})
}

func (s numberedStep) waits() string { return strings.Join(each(s.after, strconv.Itoa), ", ") }

// steps prints the graph as a list in which each step names those that it waits for.
func (u *UI) steps(p Plan) string {
	if len(p.Steps) == 0 {
		return ""
	}
	rows := each(p.numberedSteps(), func(s numberedStep) []string {
		waits := s.waits()
		if waits != "" {
			waits = "after " + waits
		}
		return []string{strconv.Itoa(s.number), printable(s.Title), aboutSeconds(s.Estimate), u.out.paint(faint, waits)}
	})
	return u.out.paint(bold, "Steps:") + "\n" + table("  ", rows) + "\n"
}
