package daemon

import (
	"encoding/binary"
	"net"
	"net/netip"
	"slices"
	"syscall"

	"vlab/internal/agent"
)

// Neighbour discovery over Ethernet (RFC 4861).
const (
	solicitation, advertisement = 135, 136
	sourceOption, targetOption  = 1, 2
	// ndpSize is that of a message without its options, whose lengths count in optionUnit.
	ipv6HeaderSize, ndpSize, optionUnit = 40, 24, 8
)

// ndp resolves an IPv6 address.
type ndp struct{ inquiry }

// question goes to the address's solicited-node group, so a bridge that snoops on multicast treats it as a client's.
func (q ndp) question() frame {
	vip := q.vip.AsSlice()
	group := slices.Concat([]byte{0xff, 2, 11: 1, 0xff}, vip[13:])
	message := slices.Concat([]byte{solicitation, 7: 0}, vip, []byte{sourceOption, 1}, q.mac)
	size := byte(len(message))
	binary.BigEndian.PutUint16(message[2:], checksum(slices.Concat(q.own.AsSlice(), group, []byte{0, size, 0, syscall.IPPROTO_ICMPV6}, message)))
	return frame{
		to: slices.Concat([]byte{0x33, 0x33}, group[12:]), from: q.mac, etherType: syscall.ETH_P_IPV6,
		payload: slices.Concat([]byte{6 << 4, 5: size, syscall.IPPROTO_ICMPV6, onLink}, q.own.AsSlice(), group, message),
	}
}

// read takes only advertisements. A solicitation, even one from the address, reaches one neighbour at most.
func (q ndp) read(f frame) (claim agent.ARP, as meaning) {
	if len(f.payload) < ipv6HeaderSize+ndpSize {
		return claim, unrelated
	}
	header, message := f.payload[:ipv6HeaderSize], f.payload[ipv6HeaderSize:]
	if header[6] != syscall.IPPROTO_ICMPV6 || header[7] != onLink || message[0] != advertisement || netip.AddrFrom16([16]byte(message[8:])) != q.vip {
		return claim, unrelated
	}
	claim = agent.ARP{MAC: f.from.String(), Reply: true}
	for option := message[ndpSize:]; len(option) >= optionUnit && option[1] > 0; option = option[min(int(option[1])*optionUnit, len(option)):] {
		if option[0] == targetOption {
			claim.MAC = net.HardwareAddr(option[2:optionUnit]).String()
		}
	}
	switch to := netip.AddrFrom16([16]byte(header[24:])); {
	case to == q.own:
		return claim, answering
	case to.IsMulticast():
		return claim, announcing
	}
	return claim, unrelated
}

// checksum is that of RFC 1071, for an even number of bytes.
func checksum(data []byte) uint16 {
	var sum uint32
	for word := range slices.Chunk(data, 2) {
		sum += uint32(binary.BigEndian.Uint16(word))
		sum = sum&0xffff + sum>>16
	}
	return ^uint16(sum)
}
