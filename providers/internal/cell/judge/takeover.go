package judge

import "vlab/providers/internal/cell/record"

func takeover() Metric {
	return Metric{
		Name: "takeover", Doc: "From the fault until the Lease names another node.", NeedsVIP: true,
		gauge: func(run *record.Run) gauge {
			return &first{run: run, never: "the Lease never named another node", matches: func(e record.Event) bool {
				// A healed holder can blank the Lease, which hands it to nobody.
				return e.Lease != nil && *e.Lease != "" && *e.Lease != run.Holder
			}}
		},
	}
}
