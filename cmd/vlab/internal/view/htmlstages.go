package view

import (
	"slices"
	"time"

	"vlab/internal/explain"
	"vlab/internal/judge"
)

// stageBar is an outage's stages, end to end.
type stageBar struct {
	// Grid is the distance between the axis' ticks.
	Grid   percent
	Stages []htmlStage
	// Rows has the stages that are worth a row in a table.
	Rows []htmlStage
}

type htmlStage struct {
	extent
	Name explain.Name
	// Number is that of its row, from 1. It is zero for a stage without a row.
	Number                          int
	Loss                            explain.Loss
	LossText, Length, Text, Setting string
}

// toldRun is the outage of a run that stands for its cell, for all clients or for a Group.
type toldRun struct {
	Group, Link, Sentence string
	Number                int
	Bar                   stageBar
	// Longest is nil without an outage.
	Longest *htmlStage
	Length  string

	outage explain.Outage
}

// stacked starts at zero, so that the bar ends where the outage's length is on the axis.
func stacked(o explain.Outage, a axis) stageBar {
	b, rows, drawn := stageBar{Grid: a.step()}, stageRows(o), o.Stages
	for i, s := range rows {
		b.Rows = append(b.Rows, stageToHTML(s, i+1, extent{}))
		if !slices.Contains(o.Stages, s) { // the table has added up those of a kind, and the bar follows it
			drawn = rows
		}
	}
	var from time.Duration
	for _, s := range drawn {
		b.Stages = append(b.Stages, stageToHTML(s, slices.Index(rows, s)+1, a.during(from, from+s.Length)))
		from += s.Length
	}
	return b
}

// inPlace puts each stage at its time in the run. It leaves out those that are too narrow to see, which limits their number.
func inPlace(o explain.Outage, a axis) (stages []htmlStage) {
	const narrowest = 0.25
	for _, s := range o.Stages {
		if e := a.during(s.Start, s.Start+s.Length); e.Width >= narrowest {
			stages = append(stages, stageToHTML(s, 0, e))
		}
	}
	return stages
}

func stageToHTML(s explain.Stage, number int, e extent) htmlStage {
	losses := map[explain.Loss]string{explain.Total: "Total loss", explain.Partial: "Partial loss (" + s.Share() + " of requests)", explain.None: "No loss"}
	return htmlStage{
		extent: e, Name: s.Name, Number: number, Loss: s.Loss, LossText: losses[s.Loss],
		Length: secondsText(s.Length), Text: printable(s.Text), Setting: printable(s.Setting.String()),
	}
}

func (x explainedCell) typicalRun() *toldRun {
	if x.typical < 0 {
		return nil
	}
	return new(x.summary("", x.typical, x.outages[x.typical]))
}

// failingRun returns the first run that fails the cell, unless that is the typical one.
func (x explainedCell) failingRun() *toldRun {
	i := culprit(x.Cell)
	if i < 0 || i == x.typical {
		return nil
	}
	return new(x.summary("", i, x.outages[i]))
}

// typicalOfGroups returns nothing for a cell with one group, whose typical run is the cell's.
func (x explainedCell) typicalOfGroups() (all []toldRun) {
	groups := judge.GroupsOf(x.Cell)
	for _, group := range groups {
		if i := explain.Typical(x.Cell, group); i >= 0 && len(groups) > 1 {
			all = append(all, x.summary(group, i, explain.OutageOf(x.Cell, i, group)))
		}
	}
	return all
}

func (x explainedCell) summary(group string, run int, o explain.Outage) toldRun {
	t := toldRun{Group: group, Link: x.runID(run), Number: run + 1, Sentence: printable(o.Sentence()), Bar: stacked(o, x.time), outage: o}
	if group == "" {
		t.Sentence = printable(whose(x.Cell, o)) + t.Sentence
	}
	if longest, ok := o.Longest(); ok {
		t.Longest = new(stageToHTML(longest, 0, extent{}))
	}
	if t.Length = secondsText(o.Length); o.Unrecovered {
		t.Length = "Over " + t.Length + ", not recovered"
	}
	return t
}

// keyOfStages returns one stage of each kind that has a row in some of the bars.
func keyOfStages(bars []stageBar) (kinds []htmlStage) {
	rows := slices.Concat(each(bars, func(b stageBar) []htmlStage { return b.Rows })...)
	for _, name := range explain.Names() {
		if slices.ContainsFunc(rows, func(s htmlStage) bool { return s.Name == name }) {
			kinds = append(kinds, htmlStage{Name: name, Loss: explain.Total})
		}
	}
	return kinds
}
