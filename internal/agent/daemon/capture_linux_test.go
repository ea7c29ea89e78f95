package daemon

import (
	"bytes"
	"encoding/binary"
	"errors"
	"net"
	"net/netip"
	"runtime"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"vlab/internal/agent"
)

const secret = "Authorization: hunter2, and enough more to fill any header"

func inIP(from, to string, protocol, hops byte, body ...[]byte) frame {
	source, target, payload := netip.MustParseAddr(from), netip.MustParseAddr(to), slices.Concat(body...)
	if source.Is6() {
		header := append(binary.BigEndian.AppendUint16([]byte{0x60, 0, 0, 0}, uint16(len(payload))), protocol, hops)
		return frame{etherType: unix.ETH_P_IPV6, payload: slices.Concat(header, source.AsSlice(), target.AsSlice(), payload)}
	}
	header := append(binary.BigEndian.AppendUint16([]byte{0x45, 0}, uint16(20+len(payload))), 0, 0, 0, 0, hops, protocol, 0, 0)
	return frame{etherType: unix.ETH_P_IP, payload: slices.Concat(header, source.AsSlice(), target.AsSlice(), payload)}
}

// segment is a header of TCP with options, or in its first 8 bytes one of UDP. Its checksums are 0xcccc.
func segment(from, to uint16) []byte {
	header := make([]byte, 32)
	binary.BigEndian.PutUint32(header, uint32(from)<<16|uint32(to))
	header[6], header[7], header[12], header[16], header[17] = 0xcc, 0xcc, 8<<4, 0xcc, 0xcc
	return header
}

func TestOnlyHeadersAreKept(t *testing.T) {
	const tcp, udp = unix.IPPROTO_TCP, unix.IPPROTO_UDP
	v4 := func(protocol, hops byte, body ...[]byte) frame {
		return inIP("192.0.2.1", "192.0.2.2", protocol, hops, body...)
	}
	v6 := func(protocol, hops byte, body ...[]byte) frame {
		return inIP("2001:db8::1", "2001:db8::2", protocol, hops, body...)
	}
	icmp := func(kind byte) []byte { return []byte{kind, 0, 0xcc, 0xcc, 0, 0, 0, 0} }
	data, datagram := []byte(secret), segment(11000, 53)[:8]
	fragment := v4(udp, 64, data)
	fragment.payload[7] = 1
	for name, c := range map[string]struct {
		frame
		kept int
	}{
		"TCP":                             {v4(tcp, 64, segment(11000, 80), data), 20 + 32},
		"TCP in IPv6":                     {v6(tcp, 64, segment(11000, 80), data), 40 + 32},
		"UDP":                             {v4(udp, 64, datagram, data), 20 + 8},
		"a later fragment":                {fragment, 20},
		"an extension header":             {v6(unix.IPPROTO_FRAGMENT, 64, data), 40},
		"an ICMP error":                   {v4(unix.IPPROTO_ICMP, 64, icmp(3), v4(udp, 64, datagram, data).payload), 20 + 8 + 20 + 8},
		"an ICMPv6 error":                 {v6(unix.IPPROTO_ICMPV6, 64, icmp(1), v6(udp, 64, datagram, data).payload), 40 + 8 + 40 + 8},
		"an error about a later fragment": {v4(unix.IPPROTO_ICMP, 64, icmp(3), fragment.payload), 20 + 8 + 20},
		"a ping":                          {v4(unix.IPPROTO_ICMP, 64, icmp(8), data), 0},
		"NDP":                             {v6(unix.IPPROTO_ICMPV6, 255, []byte{136}, make([]byte, 31)), 40 + 32},
		"ARP":                             {frame{etherType: unix.ETH_P_ARP, payload: append(make([]byte, 28), data...)}, 28},
		"BGP":                             {v4(tcp, 255, segment(179, 40000), bytes.Repeat([]byte{0xff}, 19), data), 20 + 32 + 19},
		"a user's server on 179":          {v4(tcp, 64, segment(11000, 179), data), 20 + 32},
		"BFD":                             {v4(udp, 255, segment(49152, 3784)[:8], make([]byte, 24), data), 20 + 8 + 24},
		"a user's server on 3784":         {v4(udp, 64, segment(11000, 3784)[:8], data), 20 + 8},
	} {
		t.Run(name, func(t *testing.T) {
			whole := bytes.Clone(c.payload)
			if kept := headersOf(c.frame).kept; len(kept) != c.kept || bytes.Contains(kept, data[:1]) {
				t.Errorf("%d bytes are kept, not %d: %x", len(kept), c.kept, kept)
			}
			for size := range whole {
				if kept := headersOf(frame{etherType: c.etherType, payload: c.payload[:size:size]}).kept; len(kept) > c.kept {
					t.Errorf("of the first %d bytes, %d are kept", size, len(kept))
				}
			}
			if !bytes.Equal(c.payload, whole) {
				t.Error("the frame has changed")
			}
		})
	}
	for _, f := range []frame{v4(udp, 64, datagram, data), v4(unix.IPPROTO_ICMP, 64, icmp(3), v4(udp, 64, datagram, data).payload)} {
		if kept := headersOf(f).kept; bytes.Contains(kept, []byte{0xcc}) {
			t.Errorf("a checksum over the payload is kept: %x", kept)
		}
	}
}

func TestANodeKeepsOnlyItsClientsPackets(t *testing.T) {
	const node, pod, replica, other = "192.0.2.1", "198.51.100.7", "198.51.100.9", "192.0.2.2"
	f := newFilter(agent.Capture{Ports: []uint16{8080}, Pods: []netip.Addr{netip.MustParseAddr(pod)}, Ignore: "02:00:00:00:00:01"})
	f.own[netip.MustParseAddr(node)] = true
	tcp := func(from, to string, port uint16, sent bool) arrival {
		a := arrival{frame: inIP(from, to, unix.IPPROTO_TCP, 64, segment(40000, port)), sent: sent}
		a.from = make([]byte, macSize)
		return a
	}
	arp := func(last byte) arrival {
		return arrival{frame: frame{from: []byte{2, 0, 0, 0, 0, last}, etherType: unix.ETH_P_ARP, payload: make([]byte, 28)}}
	}
	for name, c := range map[string]struct {
		arrival
		wanted bool
	}{
		"a client on the node":           {tcp(node, replica, 8080, true), true},
		"the kubelet":                    {tcp(node, other, 6443, true), false},
		"a client on another node":       {tcp(other, replica, 8080, false), false},
		"a pod's request":                {tcp(pod, other, 80, false), true},
		"the same as it leaves the node": {tcp(pod, replica, 8080, true), false},
		"an answer to the pod":           {tcp(other, pod, 11000, true), true},
		"ARP":                            {arp(2), true},
		"vlab's own ARP":                 {arp(1), false},
	} {
		if got := f.wants(c.arrival, headersOf(c.frame)); got != c.wanted {
			t.Errorf("%s is wanted: %t", name, got)
		}
	}
}

// ownNetwork moves the test's thread to a network of its own with only lo, so that it sees nobody else's packets.
func ownNetwork(t *testing.T) {
	t.Helper()
	runtime.LockOSThread() // the thread ends with the test
	if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
		t.Skip("cannot make a network namespace:", err)
	}
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		t.Fatal(err)
	}
	lo, _ := unix.NewIfreq("lo") // the name fits
	lo.SetUint16(unix.IFF_UP)
	if err := errors.Join(unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, lo), unix.Close(fd)); err != nil {
		t.Fatal(err)
	}
}

func TestTheRingCountsWhatItDrops(t *testing.T) {
	ownNetwork(t)
	r, err := openRing()
	if err != nil {
		t.Fatal(err)
	}
	defer r.close() //nolint:errcheck // nothing is buffered
	conn, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	own := conn.LocalAddr().(*net.UDPAddr).AddrPort()
	// exchange sends datagrams that exceed a slot, and counts those that the ring has.
	exchange := func(n int) (seen int) {
		for range n {
			if _, err := conn.WriteToUDPAddrPort(make([]byte, 1000), own); err != nil {
				t.Fatal(err)
			}
		}
		for a := range r.arrivals() {
			if h := headersOf(a.frame); h.to == own && h.from == own {
				if seen++; a.length != 20+8+1000 || len(h.kept) != 20+8 {
					t.Fatalf("%d of %d bytes are kept", len(h.kept), a.length)
				}
			}
		}
		return seen
	}
	// On lo, each datagram takes a slot as it leaves and another as it comes in.
	seen := exchange(ringSlots)
	if dropped, err := r.dropped(); err != nil || seen != ringSlots/2 || dropped != ringSlots {
		t.Errorf("of %d datagrams, %d were seen and %d frames dropped (%v)", ringSlots, seen, dropped, err)
	}
	if seen := exchange(100); seen != 100 {
		t.Errorf("once the ring has been full, it takes %d of 100", seen)
	}
}
