package view

import (
	"fmt"

	"vlab/internal/explain"
	"vlab/internal/judge"
)

// explainedCell is a cell that has runs, with what several parts of its section draw on.
type explainedCell struct {
	judge.Cell
	id string
	// outages and oddities have an element for each run.
	outages  []explain.Outage
	oddities [][]explain.Oddity
	// typical is the index of a run, or -1.
	typical int
	// time has room for every outage and for every plot in seconds.
	time axis
}

func explainCell(id string, c judge.Cell) explainedCell {
	x := explainedCell{Cell: c, id: id, oddities: explain.Oddities(c), typical: explain.Typical(c, "")}
	longest := reachOf(c, ofSeconds)
	for i := range c.Runs {
		x.outages = append(x.outages, explain.OutageOf(c, i, ""))
		longest = max(longest, x.outages[i].Length.Seconds())
	}
	for _, group := range judge.GroupsOf(c) {
		if i := explain.Typical(c, group); i >= 0 {
			longest = max(longest, explain.OutageOf(c, i, group).Length.Seconds())
		}
	}
	x.time = ofSeconds.axis(longest)
	return x
}

func (x explainedCell) runID(i int) string { return fmt.Sprintf("%s-run-%d", x.id, i+1) }
