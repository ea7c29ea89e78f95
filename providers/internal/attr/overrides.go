package attr

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"vlab/internal/redact"
	"vlab/plan"
	"vlab/schema"
)

// Overrides keeps the [Line]s of an install. The state may not have their texts, which quote the user's manifest.
var Overrides = schema.Map("overrides", "A digest of each override that the plan listed, by which the next plan tells which are new.", schema.String)

// Line is what a plan says of an install beside its arguments: an override, or a fact that has no Written.
type Line struct {
	Path string
	// Written is what the user's objects have, and Installed what the lab has in its place.
	Written, Installed string
}

// Override returns the line for something that the lab installs otherwise than the user wrote it.
func Override(what, written, installed string) Line {
	return Line{"overrides " + what, written, installed}
}

// Describe adds all of an install's lines to its change, each with how it compares with the last install's, and keeps them in
// [Overrides]. hadNone is set if the last install had no lines, which a state of an earlier vlab does not record.
func Describe(c *plan.Change, redactor *redact.Redactor, lines []Line, hadNone bool) {
	var (
		before   = map[string][]string{}
		recorded = c.Prior == nil || hadNone
	)
	if c.Prior != nil {
		stored, ok := Overrides.Lookup(c.Prior.Computed)
		for path, marks := range stored {
			before[path] = strings.Fields(marks)
		}
		recorded = recorded || ok
	}
	// Several lines can have one path, so all that are as before must be paired off first.
	now, diffs := map[string]string{}, make([]schema.Difference, len(lines))
	for i, line := range lines {
		path, mark := redactor.Value(line.Path), line.mark(redactor)
		now[path], diffs[i] = strings.TrimSpace(now[path]+" "+mark), line.difference(c.Prior == nil)
		if j := slices.IndexFunc(before[path], func(old string) bool { return sameMark(old, mark) }); j >= 0 {
			before[path], diffs[i].Status = slices.Delete(before[path], j, j+1), schema.Unchanged
		}
	}
	for i, line := range lines {
		switch path := redactor.Value(line.Path); {
		case diffs[i].Status != "":
		case !recorded:
			diffs[i].Status = schema.Unrecorded
		case len(before[path]) > 0:
			before[path], diffs[i].Status = before[path][1:], schema.Changed
		default:
			diffs[i].Status = schema.Added
		}
	}
	for _, path := range slices.Sorted(maps.Keys(before)) {
		for range before[path] {
			diffs = append(diffs, schema.Difference{Old: schema.Setting{Path: path}, Status: schema.Dropped})
		}
	}
	c.Diffs = append(c.Diffs, diffs...)
	Overrides.Set(c.Planned.Computed, now)
}

// difference has one side only for a new resource, as all its differences do.
func (l Line) difference(isNew bool) schema.Difference {
	if isNew && l.Written != "" {
		l.Written, l.Installed = "", l.Written+" -> "+l.Installed
	}
	return schema.Difference{Old: schema.Setting{Text: l.Written}, New: schema.Setting{Path: l.Path, Text: l.Installed}}
}

// mark is a digest of each side, with a colon between them. It ends at the colon if only apply will tell what is installed.
func (l Line) mark(redactor *redact.Redactor) string {
	digest := func(text string) string { return fmt.Sprintf("%.4x", sha256.Sum256([]byte(redactor.Value(text)))) }
	if strings.Contains(l.Installed, schema.UnknownText) {
		return digest(l.Written) + ":"
	}
	return digest(l.Written) + ":" + digest(l.Installed)
}

// sameMark takes an override with an address that is not known yet for the one that has the address.
func sameMark(a, b string) bool { return strings.HasPrefix(a, b) || strings.HasPrefix(b, a) }
