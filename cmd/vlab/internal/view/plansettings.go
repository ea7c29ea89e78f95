package view

import (
	"cmp"
	"slices"
	"strings"

	"vlab/internal/phrase"
	"vlab/schema"
)

// settings returns the differences to show. It leaves out a new cell's expectations, which read better beside its predictions.
func (c planChange) settings(verbose bool) (shown []planDifference) {
	for _, d := range c.Differences {
		switch {
		case c.fresh() && len(c.Forecasts) > 0 && strings.HasPrefix(d.Path, "expect["):
		case !verbose && c.Tune != nil && c.fresh() && strings.HasPrefix(d.Path, "vary"):
			d.New = shortList(d.New)
			shown = append(shown, d)
		case verbose || !c.routine(d):
			shown = append(shown, d)
		// A block that was written empty, as a fault may be, must not vanish with its defaults.
		case d.Block != "" && (len(shown) == 0 || shown[len(shown)-1].Path != d.Block):
			shown = append(shown, planDifference{Path: d.Block, New: new("{}")})
		}
	}
	return shown
}

// routine reports whether only -verbose shows a difference. A default that changes what exists is never routine.
func (c planChange) routine(d planDifference) bool {
	return d.Status == schema.Unchanged || c.fresh() && d.Origin == schema.Default
}

// asBefore counts the unchanged lines that [planChange.settings] leaves out, or returns "".
func (c planChange) asBefore(verbose bool) string {
	var overrides, others int
	for _, d := range c.Differences {
		switch {
		case verbose || d.Status != schema.Unchanged:
		case strings.HasPrefix(d.Path, "overrides "):
			overrides++
		default:
			others++
		}
	}
	return counts(counted{overrides, "override"}, counted{others, "other line"})
}

type counted struct {
	n    int
	noun string
}

// counts lists those that are not zero.
func counts(all ...counted) string {
	all = slices.DeleteFunc(all, func(c counted) bool { return c.n == 0 })
	return phrase.And(each(all, func(c counted) string { return phrase.Count(c.n, c.noun) }))
}

// leftOut says what -verbose would add, or returns "". more is what else the format has left out.
func (p Plan) leftOut(more ...string) string {
	var defaults, unchanged int
	for _, c := range p.Changes {
		for _, d := range c.Differences {
			if d.Status == schema.Unchanged {
				unchanged++
			} else if c.routine(d) {
				defaults++
			}
		}
	}
	if defaults > 0 {
		more = slices.Insert(more, 0, phrase.Count(defaults, "default"))
	}
	if unchanged > 0 {
		more = append(more, phrase.Count(unchanged, "unchanged line"))
	}
	if p.Verbose || len(more) == 0 {
		return ""
	}
	return "Add -verbose for the rest: " + phrase.And(more) + "."
}

// word writes a difference's value, or both of its values.
func (c planChange) word(d planDifference) string {
	before, after := orNone(d.Old), orNone(d.New)
	switch {
	case d.Old == nil && d.New == nil: // its path says what is left out
		return ""
	case c.fresh(), d.Status != "" && d.Old == nil:
		return after
	case d.Status == "" && before == after && after != schema.UnknownText && after != schema.SensitiveText:
		return after + " (made anew)"
	default:
		return before + " -> " + after
	}
}

// remark says in brackets where a value comes from, or how an override compares with the last install's. It may be empty.
func (c planChange) remark(d planDifference) string {
	switch {
	case d.Origin == schema.Default:
		return "(default)"
	case d.Origin != schema.Written:
		return "(from " + string(d.Origin) + ")"
	case d.Status == "" || c.fresh():
		return ""
	}
	return "(" + cmp.Or(map[schema.Status]string{schema.Dropped: "no longer", schema.Unrecorded: "new or not: the state does not say"}[d.Status], string(d.Status)) + ")"
}

// worded is a value with its remark.
func (c planChange) worded(d planDifference) string {
	return strings.TrimSpace(c.word(d) + " " + c.remark(d))
}

func orNone(text *string) string {
	if text == nil {
		return "(none)"
	}
	return *text
}
