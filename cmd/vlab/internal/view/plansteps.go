package view

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"vlab/internal/phrase"
)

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

// steps prints the graph as a list in which each step names those that it waits for, or else its [Plan.foldedSteps].
func (u *UI) steps(p Plan, folded []alikeSteps) string {
	if len(p.Steps) == 0 {
		return ""
	}
	if folded != nil {
		return u.out.paint(bold, "Steps:") + "\n" + table("  ", each(folded, alikeSteps.row)) + "\n"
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

// alikeSteps do the same to the instances of a block.
type alikeSteps struct {
	title string
	steps []planStep
	// last is the place of the last of them in the plan.
	last int
}

// instanceKey matches the key in an address.
var instanceKey = regexp.MustCompile(`\[(\d+|"(\\.|[^"\\])*")\]`)

// foldedSteps returns nil unless the list is long, and folding makes it shorter.
func (p Plan) foldedSteps() (all []alikeSteps) {
	const mostUnfolded = 12
	if p.Verbose || len(p.Steps) <= mostUnfolded {
		return nil
	}
	byTitle := map[string]int{}
	for place, s := range p.Steps {
		title := instanceKey.ReplaceAllString(s.Title, "[*]")
		i, known := byTitle[title]
		if !known {
			i, byTitle[title], all = len(all), len(all), append(all, alikeSteps{title: title})
		}
		all[i].steps, all[i].last = append(all[i].steps, s), place
	}
	if len(all) == len(p.Steps) {
		return nil
	}
	slices.SortFunc(all, func(a, b alikeSteps) int { return cmp.Compare(a.last, b.last) })
	return all
}

func (a alikeSteps) row() []string {
	if len(a.steps) == 1 {
		return []string{printable(a.steps[0].Title), "", aboutSeconds(a.steps[0].Estimate)}
	}
	estimates := each(a.steps, func(s planStep) float64 { return s.Estimate })
	return []string{printable(a.title), phrase.Count(len(a.steps), "step"), spanText(aboutSeconds, slices.Min(estimates), slices.Max(estimates)) + " each"}
}
