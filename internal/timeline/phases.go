package timeline

import (
	"cmp"
	"fmt"

	"vlab/internal/agent"
	"vlab/internal/phrase"
	"vlab/internal/record"
)

// phases notes the run's marks, and those of each spell of its fault.
func (b *builder) phases() {
	m, spells := b.run.Marks, b.run.Injections
	if len(spells) == 0 {
		spells = []record.Injection{{Inject: m.Inject, InPlace: m.InPlace, Undo: m.Undo, Undone: m.Undone}}
	}
	mark := func(at agent.Time, text string) {
		if at != 0 {
			b.note(at.Sub(zero(m)), Mark, "", text)
		}
	}
	mark(m.Start, "the lab is at rest")
	for i, s := range spells {
		var which string
		if len(spells) > 1 {
			which = fmt.Sprintf(" (%d of %d)", i+1, len(spells))
		}
		mark(s.Inject, "injecting the fault"+which)
		mark(s.InPlace, "the fault is in place"+which)
		mark(s.Undo, "undoing the fault"+which)
		mark(s.Undone, "the fault is undone"+which)
		if s.InPlace != 0 {
			b.Faults = append(b.Faults, Span{From: s.InPlace.Sub(zero(m)), To: cmp.Or(s.Undo, max(s.InPlace, m.End)).Sub(zero(m))})
		}
	}
	mark(m.End, "the run ends")
}

// doubles notes the double claims that the metric counts.
func (b *builder) doubles() {
	for _, d := range b.rivals.Doubles() {
		s := Span{From: d.From.Sub(zero(b.run.Marks)), To: d.To.Sub(zero(b.run.Marks)), Label: phrase.And(d.Claimants), Failed: true}
		if b.note(s.From, Double, "", fmt.Sprintf("%s claim the VIP, for %.3fs", s.Label, (s.To-s.From).Seconds())) {
			b.Doubles = append(b.Doubles, s)
		}
	}
}

// gaps notes the times that unclaimed takes the longest of.
func (b *builder) gaps() {
	for _, gap := range b.rivals.Gaps() {
		b.note(gap.From.Sub(zero(b.run.Marks)), Unclaimed, "", fmt.Sprintf("no node answers for the VIP, for %.3fs", gap.To.Sub(gap.From).Seconds()))
	}
}
