package view

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"

	"vlab/internal/phrase"
	"vlab/plan"
	"vlab/providers"
	"vlab/schema"
)

// Plan is a plan with all that is shown beside it.
type Plan struct {
	*plan.Plan
	Forecasts map[schema.Addr][]providers.Forecast
	Estimate  time.Duration
}

// Plan prints a plan as text.
func (u *UI) Plan(p Plan) {
	if p.Empty() {
		u.out.print(u.out.paint(green, "No changes.") + " The lab is as its HCL says.\n")
		return
	}
	var b strings.Builder
	count := map[plan.Action]int{}
	for _, c := range p.Changes {
		count[c.Action]++
		b.WriteString(u.change(c, p.Forecasts[c.Addr]) + "\n")
	}
	for _, o := range p.Outputs {
		b.WriteString(u.outputChange(o) + "\n")
	}
	if len(p.Outputs) > 0 {
		b.WriteString("\n")
	}
	b.WriteString(u.steps(p.Steps))
	fmt.Fprintf(&b, "%s %d to add, %d to change, %d to replace, %d to destroy. About %s.\n", u.out.paint(bold, "Plan:"),
		count[plan.Create], count[plan.Update], count[plan.Replace], count[plan.Delete], phrase.About(p.Estimate))
	u.out.print(b.String())
}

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

func (u *UI) change(c *plan.Change, forecasts []providers.Forecast) string {
	head, reason := u.symbol(c.Action)+" "+u.out.paint(bold, c.Addr.String()), printable(c.Reason)
	if forecasts != nil && c.Action == plan.Replace {
		reason = "runs again: " + reason
	}
	if reason != "" {
		head += "   " + reason
	}
	var rows [][]string
	for _, d := range c.Diffs {
		// A new cell's expectations read better beside its predictions.
		if c.Prior == nil && forecasts != nil && d.New.In("expect") {
			continue
		}
		rows = append(rows, []string{d.Setting().Path, difference(d, c.Prior == nil)})
	}
	for _, f := range forecasts {
		rows = append(rows, []string{u.out.paint(bold, f.Metric.Name), forecast(f)})
	}
	return head + "\n" + table("    ", rows)
}

func difference(d schema.Difference, created bool) string {
	switch {
	case created:
		return d.New.Text
	case d.Old.Text == d.New.Text:
		return d.New.Text + " (made anew)"
	default:
		return cmp.Or(d.Old.Text, "(none)") + " -> " + cmp.Or(d.New.Text, "(none)")
	}
}

func forecast(f providers.Forecast) string {
	var parts []string
	if f.Band != nil {
		band := span(f.Metric, f.Band.Low, f.Band.High)
		if f.Before != nil && *f.Before != *f.Band {
			band = span(f.Metric, f.Before.Low, f.Before.High) + " -> " + band
		}
		parts = append(parts, "predicted "+band)
	}
	if f.Measured != nil {
		parts = append(parts, "last measured "+f.Metric.Unit.Format(*f.Measured))
	}
	if f.Expected != nil {
		parts = append(parts, "expected "+phrase.And(f.Expected))
	}
	return strings.Join(parts, "   ")
}

func span(m providers.Metric, low, high float64) string {
	return m.Unit.Exact(low) + " to " + m.Unit.Exact(high)
}

func (u *UI) outputChange(o plan.OutputChange) string {
	name := " " + u.out.paint(bold, "output."+o.Name) + "   "
	switch {
	case o.Old == cty.NilVal:
		return u.symbol(plan.Create) + name + schema.Format(o.New)
	case o.New == cty.NilVal:
		return u.symbol(plan.Delete) + name + schema.Format(o.Old)
	default:
		return u.symbol(plan.Update) + name + schema.Format(o.Old) + " -> " + schema.Format(o.New)
	}
}

// steps prints the graph as a list in which each step names those that it waits for.
func (u *UI) steps(steps []*plan.Step) string {
	if len(steps) == 0 {
		return ""
	}
	numbers := make(map[*plan.Step]int, len(steps))
	rows := make([][]string, len(steps))
	for i, s := range steps {
		numbers[s] = i + 1
		var after []int
		for _, other := range s.After {
			after = append(after, numbers[other])
		}
		slices.Sort(after)
		waits := strings.ReplaceAll(strings.Trim(fmt.Sprint(after), "[]"), " ", ", ")
		if waits != "" {
			waits = "after " + waits
		}
		rows[i] = []string{strconv.Itoa(i + 1), printable(s.Title), phrase.About(s.Estimate), u.out.paint(faint, waits)}
	}
	return u.out.paint(bold, "Steps:") + "\n" + table("  ", rows) + "\n"
}
