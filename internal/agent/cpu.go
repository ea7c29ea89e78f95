package agent

import "time"

// CPUInterval is the time between two samples of the host's processors.
const CPUInterval = 250 * time.Millisecond

// CPU is how the processors of Docker's kernel spent the time that ends at the message's. Shares are from 0 to 1.
type CPU struct {
	// Over is the length of that time. It exceeds [CPUInterval] by as long as the agent was kept from running.
	Over time.Duration `json:"over"`
	// Busy is the share in which they were not idle. It includes Steal, the share that a hypervisor gave to other machines.
	Busy  float64 `json:"busy"`
	Steal float64 `json:"steal,omitempty"`
	// Pressure is the share in which some task waited for a processor. It is nil if the kernel does not tell.
	Pressure *float64 `json:"pressure,omitempty"`
}
