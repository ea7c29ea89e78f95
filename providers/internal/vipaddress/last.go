package vipaddress

import "net/netip"

// Last returns a subnet's last address.
func Last(subnet netip.Prefix) netip.Addr { return lastBut(subnet, 0) }
