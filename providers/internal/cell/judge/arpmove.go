package judge

import "vlab/providers/internal/cell/record"

func arpMove() Metric {
	return Metric{
		Name: "arp_move", Doc: "From the fault until the VIP is announced from another MAC.", Only: withVIP(), shown: inRuns,
		gauge: func(run *record.Run) gauge {
			return &first{run: run, never: "no other MAC announced the VIP", matches: func(e record.Event) bool {
				return e.ARP != nil && e.ARP.MAC != run.HolderMAC
			}}
		},
	}
}
