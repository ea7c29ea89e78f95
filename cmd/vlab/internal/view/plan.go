package view

import (
	"bufio"
	"cmp"
	"fmt"
	"slices"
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
		u.out.print(u.warningLines(p) + u.out.paint(green, "No changes.") + " " + oneLine(p.whyEmpty()) + "\n")
		return
	}
	out := bufio.NewWriterSize(u.out, 1<<15)
	for _, g := range p.groups() {
		fmt.Fprintln(out, u.group(g, p.Verbose))
	}
	for _, o := range p.Outputs {
		fmt.Fprintln(out, u.symbol(o.action()), u.out.paint(bold, "output."+o.Name), " ", o)
	}
	if len(p.Outputs) > 0 {
		fmt.Fprintln(out)
	}
	alike := p.foldedSteps()
	fmt.Fprint(out, u.steps(p, alike), u.warningLines(p))
	var folded []string
	if alike != nil {
		folded = []string{"the order of the steps"}
	}
	if rest := p.leftOut(folded...); rest != "" {
		fmt.Fprintln(out, u.out.paint(faint, rest))
	}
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
	case p.Shards > 0 && len(p.Cells)+len(p.Searches) == 0:
		return fmt.Sprintf("Shard %d/%d has no cell.", p.Shard, p.Shards)
	case p.Base != "" && len(p.Cells)+len(p.Searches) == 0 && len(p.Targets) == 0:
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
	switch cells := cmp.Or(p.chosen(), "0 cells"); {
	case p.Base != "" && p.Shards > 0:
		sentences = append(sentences, fmt.Sprintf("Of what the changes since %s touch, shard %d/%d has %s.", p.Base, p.Shard, p.Shards, cells))
	case p.Base != "":
		sentences = append(sentences, fmt.Sprintf("The changes since %s touch %s.", p.Base, cells))
	case p.Shards > 0:
		sentences = append(sentences, fmt.Sprintf("Shard %d/%d has %s.", p.Shard, p.Shards, cells))
	}
	return strings.Join(sentences, " ")
}

// chosen counts what an apply judges, by block type.
func (p Plan) chosen() string {
	all := []counted{{len(p.Cells), "cell"}}
	for _, addr := range p.Searches {
		if i := slices.IndexFunc(all, func(c counted) bool { return c.noun == addr.Type }); i >= 0 {
			all[i].n++
		} else {
			all = append(all, counted{1, addr.Type})
		}
	}
	return counts(all...)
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

func (u *UI) change(c planChange, verbose bool) string {
	head := u.symbol(c.Action) + " " + u.out.paint(bold, c.Address.String())
	if reason := c.why(); reason != "" {
		head += "   " + printable(reason)
	}
	rows := each(c.settings(verbose), func(d planDifference) []string {
		return []string{printable(d.Path), strings.TrimSpace(printable(c.word(d)) + " " + u.out.paint(faint, c.remark(d)))}
	})
	rows = append(rows, each(c.compactForecasts(), u.forecastRow)...)
	asides := each(c.Unpredicted, planGap.String)
	if same := c.asBefore(verbose); same != "" {
		asides = append(asides, "as before: "+same)
	}
	return head + "\n" + table("    ", rows) + strings.Join(each(asides, u.aside), "") + c.searchText(u.out, verbose)
}

func (u *UI) forecastRow(f planForecast) []string {
	var parts []string
	for _, part := range [][2]string{
		{"predicted ", f.movement()}, {"median ", f.medianMovement()}, {"last measured ", f.Measured}, {"expected ", f.expectation()},
	} {
		if part[1] != "" {
			parts = append(parts, part[0]+part[1])
		}
	}
	return []string{u.out.paint(bold, f.Metric), strings.Join(parts, "   ")}
}

// aside is a line below a resource's rows.
func (u *UI) aside(text string) string { return "    " + u.out.paint(faint, printable(text)) + "\n" }

func (c planChange) why() string {
	if (len(c.Forecasts) > 0 || c.isSearch()) && c.Action == plan.Replace {
		return "runs again: " + c.Reason
	}
	return c.Reason
}

// fresh reports whether there is nothing to compare the resource with.
func (c planChange) fresh() bool { return c.Action == plan.Create && c.Reason == "" }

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
