package kubevip

import (
	"encoding/binary"
	"fmt"
	"net/netip"
)

// chooseAddress returns the user's address if it suits the subnet, and without one an address
// near the subnet's end, for Docker allots from the start.
func chooseAddress(subnet, chosen string) (string, error) {
	prefix, err := netip.ParsePrefix(subnet)
	if err != nil {
		return "", fmt.Errorf("the cluster's subnet: %w", err)
	}
	first := prefix.Masked().Addr().As4()
	last := binary.BigEndian.Uint32(first[:]) | (1<<(32-prefix.Bits()) - 1)
	fromEnd := func(n uint32) netip.Addr {
		return netip.AddrFrom4([4]byte(binary.BigEndian.AppendUint32(nil, last-n)))
	}
	if chosen == "" {
		return fromEnd(5).String(), nil
	}
	ip, err := netip.ParseAddr(chosen)
	if gateway := prefix.Masked().Addr().Next(); err != nil || !gateway.Less(ip) || !ip.Less(fromEnd(0)) {
		return "", fmt.Errorf("the address %s is not a free one in the cluster's subnet %s: remove the argument, or choose one such as %s", chosen, prefix, fromEnd(5))
	}
	return chosen, nil
}
