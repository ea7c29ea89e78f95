package agent

import "net/netip"

// Capture says which TCP and UDP packets an agent reports. It always reports ARP, NDP and ICMP's errors.
type Capture struct {
	// All takes every one, for a network namespace that has nothing but a client.
	All bool `json:"all,omitempty"`
	// Ports takes those between an address of the agent's own and another host, if either end has one of these ports.
	Ports []uint16 `json:"ports,omitempty"`
	// Pods takes those that come in from one of these addresses, or go out to one.
	Pods []netip.Addr `json:"pods,omitempty"`
	// Ignore is a MAC whose frames are not reported.
	Ignore string `json:"ignore,omitempty"`
}

// Packet is an Ethernet frame without its payload.
type Packet struct {
	At Time `json:"at"`
	// Length is that of the whole frame.
	Length  int    `json:"length"`
	Headers []byte `json:"headers"`
}

// The ports of BGP and BFD, whose own headers a capture keeps too.
const (
	BGPPort = 179
	BFDPort = 3784
)
