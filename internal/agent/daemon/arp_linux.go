package daemon

import (
	"encoding/binary"
	"net"
	"net/netip"
	"slices"
	"syscall"

	"vlab/internal/agent"
)

// The operations and the size of an ARP packet for IPv4 over Ethernet (RFC 826).
const arpRequest, arpReply, arpSize = 1, 2, 28

// arp resolves an IPv4 address.
type arp struct{ inquiry }

func (q arp) question() frame {
	header := []byte{0, syscall.ARPHRD_ETHER, 8, 0, 6, 4, 0, arpRequest}
	return frame{
		to: net.HardwareAddr{255, 255, 255, 255, 255, 255}, from: q.mac, etherType: syscall.ETH_P_ARP,
		payload: slices.Concat(header, q.mac, q.own.AsSlice(), make([]byte, 6), q.vip.AsSlice()),
	}
}

func (q arp) read(f frame) (claim agent.ARP, as meaning) {
	packet := f.payload
	if len(packet) < arpSize || netip.AddrFrom4([4]byte(packet[14:18])) != q.vip {
		return claim, unrelated
	}
	claim = agent.ARP{MAC: net.HardwareAddr(packet[8:14]).String(), Reply: binary.BigEndian.Uint16(packet[6:]) == arpReply}
	if claim.Reply && netip.AddrFrom4([4]byte(packet[24:28])) == q.own {
		return claim, answering
	}
	return claim, announcing
}
