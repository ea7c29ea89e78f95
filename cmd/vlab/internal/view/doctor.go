package view

import (
	"cmp"
	"slices"

	"vlab/internal/doctor"
	"vlab/internal/phrase"
)

// Doctor is all that the doctor found and did.
type Doctor struct {
	Findings []doctor.Finding `json:"checks"`
	// SawLab is set if the checks count the clusters that this folder's lab would add.
	SawLab    bool              `json:"saw_lab"`
	Leftovers []doctor.Leftover `json:"leftovers"`
	Pruned    bool              `json:"pruned"`
}

// Doctor prints the checks and the leftovers.
func (u *UI) Doctor(d Doctor, asJSON bool) {
	if asJSON {
		d.Leftovers = append([]doctor.Leftover{}, d.Leftovers...)
		printJSON(u, struct {
			FormatVersion int `json:"format_version"`
			Doctor
		}{formatVersion, d})
		return
	}
	text := findings(u.out, d.Findings)
	if !d.SawLab {
		text += "\nNo lab could be planned here, so the checks count only the nodes that run now.\n"
	}
	if len(d.Leftovers) > 0 {
		head, foot := "Left by labs whose state is gone:", "If a folder was only moved, its lab still works from there. Otherwise, vlab doctor -prune removes these.\n"
		if d.Pruned {
			head, foot = "Removed:", ""
		}
		text += "\n" + u.out.paint(bold, head) + "\n" + leftovers(d.Leftovers) + foot
	}
	u.out.print(text)
}

// ToPrune shows what the user is about to be asked to remove.
func (u *UI) ToPrune(all []doctor.Leftover) {
	u.err.print(u.err.paint(bold, "Left by labs whose state is gone, or whose folder was moved:") + "\n" + leftovers(all))
}

func leftovers(all []doctor.Leftover) string {
	return table("  ", each(all, func(l doctor.Leftover) []string {
		return []string{printable(cmp.Or(l.Dir, "(unknown folder)")), cmp.Or(phrase.And(l.Containers), "an empty network")}
	}))
}

// HostProblems prints the checks that call for action, if there are any.
func (u *UI) HostProblems(all []doctor.Finding) {
	problems := slices.DeleteFunc(slices.Clone(all), func(f doctor.Finding) bool { return f.Fix == "" })
	if len(problems) > 0 {
		u.err.print("\n" + findings(u.err, problems))
	}
}

func findings(s *stream, all []doctor.Finding) string {
	var rows [][]string
	for _, f := range all {
		color := faint
		switch f.Status {
		case doctor.Warning:
			color = yellow
		case doctor.Failed:
			color = red
		}
		if rows = append(rows, []string{s.paint(color, string(f.Status)), f.Check, oneLine(f.Text)}); f.Fix != "" {
			rows = append(rows, []string{"", "", oneLine(f.Fix)})
		}
	}
	return table("", rows)
}
