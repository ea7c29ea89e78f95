package judge

import "vlab/internal/record"

func takeover() Metric {
	return Metric{
		Name: "takeover", Doc: "From the fault until the Lease names another node.", Only: withVIP(), shown: inRuns,
		gauge: func(run *record.Run) gauge { return takeoverGauge{newElection(run)} },
	}
}

type takeoverGauge struct{ *election }

func (g takeoverGauge) value() Value {
	all := markDue(g.run, func(in injection) bool { return in.displaces(g.holderAt(in)) })
	return worstInjection(all, func(in injection) (Value, bool) {
		return in.timeTo(g.takeover(in), g.run, "the Lease never named another node"), in.due
	})
}
