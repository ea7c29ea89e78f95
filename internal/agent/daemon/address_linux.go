package daemon

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// linkAddress is one of an interface's, with what package net does not tell.
type linkAddress struct {
	netip.Prefix
	// tentative is set until duplicate address detection has succeeded. The kernel does not answer for it.
	tentative bool
	// added is in hundredths of a second since the boot.
	added uint32
}

func addressesOf(link *net.Interface) ([]linkAddress, error) {
	dump, err := syscall.NetlinkRIB(syscall.RTM_GETADDR, syscall.AF_UNSPEC)
	if err != nil {
		return nil, fmt.Errorf("list the addresses of %s: %w", link.Name, err)
	}
	messages, err := syscall.ParseNetlinkMessage(dump)
	if err != nil {
		return nil, err
	}
	var all []linkAddress
	for _, m := range messages {
		var header unix.IfAddrmsg
		if _, err := binary.Decode(m.Data, binary.NativeEndian, &header); err != nil || m.Header.Type != syscall.RTM_NEWADDR || int(header.Index) != link.Index {
			continue
		}
		attributes, err := syscall.ParseNetlinkRouteAttr(&m)
		if err != nil {
			return nil, err
		}
		all = append(all, parseAddress(header, attributes))
	}
	return all, nil
}

func parseAddress(header unix.IfAddrmsg, attributes []syscall.NetlinkRouteAttr) linkAddress {
	values := map[uint16][]byte{}
	for _, a := range attributes {
		values[a.Attr.Type] = a.Value
	}
	// If both are there, IFA_ADDRESS may be a peer's.
	ip, ok := netip.AddrFromSlice(values[unix.IFA_LOCAL])
	if !ok {
		ip, _ = netip.AddrFromSlice(values[unix.IFA_ADDRESS])
	}
	var times unix.IfaCacheinfo
	_, _ = binary.Decode(values[unix.IFA_CACHEINFO], binary.NativeEndian, &times) // without it, the kernel's order decides
	return linkAddress{netip.PrefixFrom(ip, int(header.Prefixlen)), header.Flags&(unix.IFA_F_TENTATIVE|unix.IFA_F_DADFAILED) != 0, times.Cstamp}
}

// ownAddresses returns eth0, and the address that it was given at its start in each family, IPv4 first.
func ownAddresses() (*net.Interface, []netip.Addr, error) {
	eth0, err := net.InterfaceByName("eth0")
	if err != nil {
		return nil, nil, err
	}
	all, err := addressesOf(eth0)
	return eth0, withoutVIPs(all), err
}

// withoutVIPs keeps the oldest address of each family. Most VIPs are a network of one address, but some have the subnet's length.
func withoutVIPs(all []linkAddress) (own []netip.Addr) {
	byFamilyAndAge := func(a, b linkAddress) int {
		return cmp.Or(cmp.Compare(a.Addr().BitLen(), b.Addr().BitLen()), cmp.Compare(a.added, b.added))
	}
	for _, a := range slices.SortedStableFunc(slices.Values(all), byFamilyAndAge) {
		if a.Addr().IsGlobalUnicast() && !a.IsSingleIP() {
			own = append(own, a.Addr())
		}
	}
	return slices.CompactFunc(own, sameFamily)
}

func sameFamily(a, b netip.Addr) bool { return a.Is6() == b.Is6() }
