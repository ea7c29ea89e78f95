package daemon

import (
	"encoding/binary"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// routeMessage is as the kernel writes one. A gateway of the other family comes as RTA_VIA.
func routeMessage(kind uint16, table uint8, prefix string, metric uint32, gateways ...string) []byte {
	to := netip.MustParsePrefix(prefix)
	parts := [][]byte{
		pack(unix.RtMsg{Family: addressFamily(to.Addr()), Dst_len: uint8(to.Bits()), Table: table}),
		attribute(unix.RTA_PRIORITY, binary.NativeEndian.AppendUint32(nil, metric)),
	}
	if to.Bits() > 0 {
		parts = append(parts, attribute(unix.RTA_DST, to.Addr().AsSlice()))
	}
	var hop, multipath []byte
	for _, text := range gateways {
		ip := netip.MustParseAddr(text)
		if hop = attribute(unix.RTA_GATEWAY, ip.AsSlice()); ip.Is6() != to.Addr().Is6() {
			hop = attribute(unix.RTA_VIA, append(binary.NativeEndian.AppendUint16(nil, unix.AF_INET6), ip.AsSlice()...))
		}
		multipath = slices.Concat(multipath, pack(unix.RtNexthop{Len: uint16(unix.SizeofRtNexthop + len(hop))}), hop)
	}
	if len(gateways) > 1 {
		hop = attribute(unix.RTA_MULTIPATH, multipath)
	}
	return netlinkMessage(kind, 0, append(parts, hop)...)
}

func TestNextHopsAreThoseOfTheRouteInUse(t *testing.T) {
	add := func(prefix string, metric uint32, gateways ...string) []byte {
		return routeMessage(unix.RTM_NEWROUTE, unix.RT_TABLE_MAIN, prefix, metric, gateways...)
	}
	remove := func(prefix string, metric uint32, gateways ...string) []byte {
		return routeMessage(unix.RTM_DELROUTE, unix.RT_TABLE_MAIN, prefix, metric, gateways...)
	}
	type step struct {
		what   string
		packet []byte
		want   string
	}
	for address, steps := range map[string][]step{
		"192.0.2.9": {
			{"a dump without it", slices.Concat(
				add("0.0.0.0/0", 0, "10.0.0.1"), add("192.0.2.10/32", 9, "10.0.0.2"), add("2001:db8::/32", 9, "fd00::2"),
				routeMessage(unix.RTM_NEWROUTE, 100, "192.0.2.9/32", 9, "10.0.0.2"), netlinkMessage(unix.NLMSG_DONE, 0, make([]byte, 4)),
			), ""},
			{"an aggregate", add("192.0.2.0/24", 9, "10.0.0.4"), "10.0.0.4"},
			{"its own route", add("192.0.2.9/32", 9, "10.0.0.3", "10.0.0.2"), "10.0.0.2 10.0.0.3"},
			{"a replacement", add("192.0.2.9/32", 9, "fd00::5", "10.0.0.2"), "10.0.0.2 fd00::5"},
			{"a change of the aggregate", add("192.0.2.0/24", 9, "10.0.0.6"), "10.0.0.2 fd00::5"},
			{"a withdrawal", remove("192.0.2.9/32", 9, "fd00::5", "10.0.0.2"), "10.0.0.6"},
			{"a connected route with a lower metric", add("192.0.2.0/24", 0), ""},
			{"the end of that", remove("192.0.2.0/24", 0), "10.0.0.6"},
			{"the last withdrawal", remove("192.0.2.0/24", 9, "10.0.0.6"), ""},
		},
		"2001:db8::9": {
			{"three next hops", add("2001:db8::9/128", 9, "fd00::2", "fd00::3", "fd00::4"), "fd00::2 fd00::3 fd00::4"},
			{"the loss of one", remove("2001:db8::9/128", 9, "fd00::3"), "fd00::2 fd00::4"},
			{"a replacement", add("2001:db8::9/128", 9, "fd00::3"), "fd00::3"},
			{"a withdrawal", remove("2001:db8::9/128", 9, "fd00::3"), ""},
		},
	} {
		routes := routesTo{ip: netip.MustParseAddr(address)}
		for _, step := range steps {
			check(t, routes.update(step.packet))
			if hops := routes.nextHops(); hops == nil || strings.Join(hops, " ") != step.want {
				t.Errorf("%s, after %s: got %#v, want %q", address, step.what, hops, step.want)
			}
		}
	}
}
