package judge

import "vlab/providers/internal/cell/record"

func healOutage() Metric {
	return Metric{
		Name: "heal_outage", Doc: "As `outage`, for the failures that begin after the undo.", shown: inRuns, rare: true,
		gauge: func(run *record.Run) gauge { return healGauge{newOutageGauge(run)} },
	}
}

type healGauge struct{ *outageGauge }

func (g healGauge) value() Value {
	if reason := g.unrecovered(); reason != "" {
		return Value{Missing: reason}
	}
	return longest(g.heal)
}
