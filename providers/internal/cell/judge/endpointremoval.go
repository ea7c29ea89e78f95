package judge

import (
	"slices"

	"vlab/providers/internal/cell/record"
)

func endpointRemoval() Metric {
	return Metric{
		Name: "endpoint_removal", Doc: "From the fault until the last replica that it hit is no longer a ready endpoint.",
		Only: withWorkload(), shown: inRuns,
		gauge: func(run *record.Run) gauge {
			var left []string
			if len(run.Spells) > 0 {
				left = slices.Clone(run.Spells[0].Replicas)
			}
			if len(left) == 0 {
				return absent("the fault hit no replica")
			}
			return &first{run: run, never: "a replica that the fault hit stayed an endpoint", matches: func(e record.Event) bool {
				if e.Addresses != nil {
					left = slices.DeleteFunc(left, func(ip string) bool { return !slices.Contains(*e.Addresses, ip) })
				}
				return len(left) == 0 && e.Addresses != nil
			}}
		},
	}
}
