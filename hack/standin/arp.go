//go:build linux

package main

import (
	"net/netip"
	"slices"
)

type arpOperation byte

const (
	arpRequest arpOperation = 1
	arpReply   arpOperation = 2
)

type mac [6]byte

func broadcast() mac { return mac{0xff, 0xff, 0xff, 0xff, 0xff, 0xff} }

// gratuitousARP returns the ARP packet, without an Ethernet header, that says address is at owner.
func gratuitousARP(operation arpOperation, owner mac, address netip.Addr) []byte {
	header := []byte{
		0x00, 0x01, // Ethernet
		0x08, 0x00, // IPv4
		6, 4, // the lengths of their addresses
		0x00, byte(operation),
	}
	// Linux takes a reply as gratuitous only if its target is its sender.
	target := owner
	if operation == arpRequest {
		target = broadcast()
	}
	return slices.Concat(header, owner[:], address.AsSlice(), target[:], address.AsSlice())
}
