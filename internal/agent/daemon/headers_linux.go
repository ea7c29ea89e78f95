package daemon

import (
	"bytes"
	"encoding/binary"
	"net/netip"
	"slices"

	"golang.org/x/sys/unix"

	"vlab/internal/agent"
)

// headers is what a capture may keep of a frame's payload. A capture leaves the machine, and a user's requests may be secret,
// so a byte is kept only if it is known to be part of a header.
type headers struct {
	kept []byte
	// control is set for ARP, NDP and ICMP's errors.
	control  bool
	from, to netip.AddrPort
}

// headersOf returns none for a frame of any other protocol. It does not change the frame.
func headersOf(f frame) headers {
	switch f.etherType {
	case unix.ETH_P_ARP:
		return headers{kept: bytes.Clone(first(f.payload, arpSize)), control: true}
	case unix.ETH_P_IP, unix.ETH_P_IPV6:
		return ipHeaders(f.payload)
	}
	return headers{}
}

func first(b []byte, n int) []byte { return b[:min(n, len(b))] }

// ipPacket is one of either family.
type ipPacket struct {
	header, body []byte
	from, to     netip.Addr
	// protocol is zero for a later fragment, whose body begins with no header.
	protocol, hops byte
	// bodySize is that of the whole body, of which there may be only the start.
	bodySize int
}

func parseIP(raw []byte) (p ipPacket, ok bool) {
	const ipv4HeaderSize, fragmentOffset = 20, 0x1fff
	var size, total int
	switch {
	case len(raw) >= ipv4HeaderSize && raw[0]>>4 == 4:
		size, total = int(raw[0]&0xf)*4, int(binary.BigEndian.Uint16(raw[2:]))
		p.from, p.to, p.hops = netip.AddrFrom4([4]byte(raw[12:])), netip.AddrFrom4([4]byte(raw[16:])), raw[8]
		if binary.BigEndian.Uint16(raw[6:])&fragmentOffset == 0 {
			p.protocol = raw[9]
		}
	case len(raw) >= ipv6HeaderSize && raw[0]>>4 == 6:
		size, total = ipv6HeaderSize, ipv6HeaderSize+int(binary.BigEndian.Uint16(raw[4:]))
		p.from, p.to, p.protocol, p.hops = netip.AddrFrom16([16]byte(raw[8:])), netip.AddrFrom16([16]byte(raw[24:])), raw[6], raw[7]
	}
	if size < ipv4HeaderSize || size > len(raw) {
		return p, false
	}
	p.header, p.body, p.bodySize = raw[:size], raw[size:], total-size
	return p, true
}

// onLink is the hop limit of NDP and BFD, by which no router can have forwarded them.
const onLink = 255

func ipHeaders(raw []byte) (h headers) {
	p, ok := parseIP(raw)
	if !ok {
		return h
	}
	const udpSize, tcpSize, icmpSize = 8, 20, 8
	var (
		kept       []byte
		checksumAt int
		from, to   uint16
	)
	if len(p.body) >= udpSize && (p.protocol == unix.IPPROTO_TCP || p.protocol == unix.IPPROTO_UDP) {
		from, to = binary.BigEndian.Uint16(p.body), binary.BigEndian.Uint16(p.body[2:])
	}
	switch {
	case p.protocol == unix.IPPROTO_TCP && len(p.body) >= tcpSize:
		const markerSize, bgpSize = 16, 19
		kept, checksumAt = first(p.body, max(int(p.body[12]>>4)*4, tcpSize)), 16
		// BGP's own header has the type of a message.
		if (from == agent.BGPPort || to == agent.BGPPort) && bytes.HasPrefix(p.body[len(kept):], bytes.Repeat([]byte{0xff}, markerSize)) {
			kept = first(p.body, len(kept)+bgpSize)
		}
	case p.protocol == unix.IPPROTO_UDP && len(p.body) >= udpSize:
		const bfdSize = 24 // without its authentication
		if kept, checksumAt = p.body[:udpSize], 6; to == agent.BFDPort && p.hops == onLink {
			kept = first(p.body, udpSize+bfdSize)
		}
	case len(p.body) >= icmpSize && p.isNDP():
		kept, checksumAt, h.control = p.body, 2, true
	case len(p.body) >= icmpSize && p.isICMPError():
		kept, checksumAt, h.control = slices.Concat(p.body[:icmpSize], quoted(p.body[icmpSize:])), 2, true
	case p.protocol == unix.IPPROTO_ICMP, p.protocol == unix.IPPROTO_ICMPV6:
		return h
	}
	h.kept, h.from, h.to = slices.Concat(p.header, kept), netip.AddrPortFrom(p.from, from), netip.AddrPortFrom(p.to, to)
	// A checksum tells 16 bits of what was cut off.
	if len(kept) > 0 && len(kept) != p.bodySize {
		clear(h.kept[len(p.header)+checksumAt:][:2])
	}
	return h
}

func (p ipPacket) isNDP() bool {
	return p.protocol == unix.IPPROTO_ICMPV6 && p.hops == onLink && (p.body[0] == solicitation || p.body[0] == advertisement)
}

func (p ipPacket) isICMPError() bool {
	const unreachable, redirect, timeExceeded, firstInformational = 3, 5, 11, 128
	return p.protocol == unix.IPPROTO_ICMP && slices.Contains([]byte{unreachable, redirect, timeExceeded}, p.body[0]) ||
		p.protocol == unix.IPPROTO_ICMPV6 && p.body[0] < firstInformational
}

// quoted returns the IP header of the packet that an ICMP error is about, and the 8 bytes with its ports that tools expect.
func quoted(raw []byte) []byte {
	const portsSize, restSize = 4, 4
	p, ok := parseIP(raw)
	switch {
	case !ok || len(p.body) < portsSize+restSize:
	case p.protocol == unix.IPPROTO_TCP:
		return raw[:len(p.header)+portsSize+restSize]
	case p.protocol == unix.IPPROTO_UDP: // the rest has its checksum
		return slices.Concat(p.header, p.body[:portsSize], make([]byte, restSize))
	}
	return p.header
}
