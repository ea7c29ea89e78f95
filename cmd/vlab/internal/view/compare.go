package view

import (
	"cmp"
	"fmt"
	"strings"

	"vlab/internal/judge"
	"vlab/internal/phrase"
	"vlab/providers"
	"vlab/schema"
)

// Comparison prints, for each pair of cells, what was set differently and what came out differently.
func (u *UI) Comparison(c providers.Comparison) {
	sections := each(c.Pairs, u.pair)
	for i, only := range [][]schema.Addr{c.OnlyA, c.OnlyB} {
		if len(only) > 0 {
			sections = append(sections, fmt.Sprintf("Only in %c: %s\n", "AB"[i], phrase.And(each(only, schema.Addr.String))))
		}
	}
	u.out.print(strings.Join(sections, "\n"))
}

func (u *UI) pair(p judge.Comparison) string {
	var b strings.Builder
	for i, c := range []judge.Cell{p.A, p.B} {
		images := each(imagesOf(c), func(f fact) string { return f.Name + " " + f.Value })
		fmt.Fprintf(&b, "%s  series %s, %s\n   %s\n", u.out.paint(bold, fmt.Sprintf("%c  %s", "AB"[i], c.Series.Address)),
			printable(c.Series.ID), phrase.Count(c.Judged(), "run"), printable(strings.Join(images, ", ")))
		b.WriteString(table("   ", each(disagreementsOf(c), func(f fact) []string { return []string{f.Name + ": " + printable(f.Value)} })))
	}
	var rows [][]string
	for _, change := range p.Inputs {
		rows = append(rows, each([]string{change.Setting, cmp.Or(change.A, "unset") + " -> " + cmp.Or(change.B, "unset")}, flat))
	}
	if rows != nil {
		b.WriteString("\n" + table("   ", rows))
	}
	if len(p.Metrics) == 0 {
		return b.String() + "\n   No run has ended yet.\n"
	}
	header := u.header("median", "A", "B", "B - A", "95% interval", "")
	return b.String() + "\n" + table("   ", append([][]string{header}, each(p.Metrics, u.difference)...))
}

func (u *UI) difference(d judge.Difference) []string {
	format, signed := d.Metric.Unit.Format, d.Metric.Unit.Signed
	optional := func(x *float64, format func(float64) string) string {
		if x == nil {
			return noValue
		}
		return format(*x)
	}
	interval, finding := noValue, string(d.Finding)
	if d.Interval != nil {
		interval = signed(d.Interval.Low) + " to " + signed(d.Interval.High)
	}
	switch {
	case d.Finding == judge.Higher || d.Finding == judge.Lower:
		finding = u.out.paint(bold, "B is "+finding)
	case d.Reason != "":
		finding += ": " + d.Reason
	}
	return []string{d.Metric.Name, optional(d.A, format), optional(d.B, format), optional(d.Change, signed), interval, finding}
}
