package timeline

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"vlab/internal/agent"
	"vlab/internal/judge"
	"vlab/internal/phrase"
)

// phases notes the run's marks, and those of each injection.
func (b *builder) phases() {
	m, scenario := b.run.Marks, judge.IsScenario(b.run)
	// A mark is a detail if it is close to the one beside it.
	markBeside := func(at, other agent.Time, text string) {
		if at != 0 {
			b.add(Entry{At: at.Sub(zero(m)), Kind: Mark, Text: text, Detail: at.Sub(other).Abs() < time.Second})
		}
	}
	mark := func(at agent.Time, text string) { markBeside(at, 0, text) }
	mark(m.Start, "the lab is at rest")
	total, seen, lanes := map[int]int{}, map[int]int{}, map[int][]Span{}
	for _, in := range b.run.Injections {
		total[in.Step]++
	}
	for _, in := range b.run.Injections {
		var title, which string
		if scenario {
			title = cmp.Or(in.Fault, fmt.Sprintf("fault %d", in.Step+1))
		}
		if seen[in.Step]++; total[in.Step] > 1 {
			which = fmt.Sprintf(" (%d of %d)", seen[in.Step], total[in.Step])
		}
		name := cmp.Or(title, "the fault")
		markBeside(in.Inject, in.InPlace, "injecting "+name+which)
		mark(in.InPlace, name+" is in place"+which)
		mark(in.Undo, "undoing "+name+which)
		markBeside(in.Undone, in.Undo, name+" is undone"+which)
		if in.InPlace != 0 {
			s := Span{From: in.InPlace.Sub(zero(m)), To: cmp.Or(in.Undo, max(in.InPlace, m.End)).Sub(zero(m)), Label: title}
			b.Faults, lanes[in.Step] = append(b.Faults, s), append(lanes[in.Step], s)
		}
	}
	for _, step := range slices.Sorted(maps.Keys(lanes)) {
		b.Steps = append(b.Steps, Lane{Name: lanes[step][0].Label, Spans: lanes[step]})
	}
	mark(m.End, "the run ends")
}

// doubles notes the double claims that the metric counts.
func (b *builder) doubles() {
	for _, d := range b.ofEachVIP((*judge.Claims).Doubles) {
		s := Span{From: d.From.Sub(zero(b.run.Marks)), To: d.To.Sub(zero(b.run.Marks)), Label: phrase.And(d.Claimants), Failed: true}
		if b.note(s.From, Double, "", fmt.Sprintf("%s claim %s, for %.3fs", s.Label, d.VIP, (s.To-s.From).Seconds())) {
			b.Doubles = append(b.Doubles, s)
		}
	}
}

// gaps notes the times that unclaimed takes the longest of.
func (b *builder) gaps() {
	for _, gap := range b.ofEachVIP((*judge.Claims).Gaps) {
		b.note(gap.From.Sub(zero(b.run.Marks)), Unclaimed, "", fmt.Sprintf("%s, for %.3fs", gap, gap.To.Sub(gap.From).Seconds()))
	}
}

func (b *builder) ofEachVIP(stretches func(*judge.Claims) []judge.Stretch) (all []judge.Stretch) {
	for _, c := range b.rivals {
		all = append(all, stretches(c)...)
	}
	return all
}
