package judge

import "vlab/providers/internal/cell/record"

func nodeNotReady() Metric {
	return Metric{
		Name: "node_not_ready", Doc: "From the fault until a node is NotReady.",
		gauge: func(run *record.Run) gauge {
			return &first{run: run, never: "no node was NotReady", matches: func(e record.Event) bool { return e.Ready != nil && !*e.Ready }}
		},
	}
}
