package judge

import "vlab/providers/internal/cell/record"

func takeover() Metric {
	return Metric{
		Name: "takeover", Doc: "From the fault until the Lease names another node.", Only: withVIP(), shown: inRuns,
		gauge: func(run *record.Run) gauge {
			return &first{run: run, never: "the Lease never named another node", matches: func(e record.Event) bool {
				return namesNode(e) && *e.Lease != run.Holder
			}}
		},
	}
}

// namesNode reports whether an event gives the Lease to a node. A healed holder can blank it, and a
// fault can give it to a thief.
func namesNode(e record.Event) bool {
	return e.Lease != nil && *e.Lease != "" && *e.Lease != record.Thief
}
