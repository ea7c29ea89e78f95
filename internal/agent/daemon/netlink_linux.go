package daemon

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"net"
	"net/netip"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"vlab/internal/agent"
)

// addRoute puts a route in place of any other to its prefix.
func addRoute(via agent.Via) error {
	header := unix.RtMsg{
		Family: addressFamily(via.Gateway), Dst_len: uint8(via.To.Bits()),
		Table: unix.RT_TABLE_MAIN, Protocol: unix.RTPROT_BOOT, Type: unix.RTN_UNICAST,
	}
	err := tellKernel(unix.RTM_NEWROUTE, unix.NLM_F_CREATE|unix.NLM_F_REPLACE,
		pack(header), attribute(unix.RTA_DST, via.To.Addr().AsSlice()), attribute(unix.RTA_GATEWAY, via.Gateway.AsSlice()))
	if err != nil {
		return fmt.Errorf("add a route to %s through %s: %w", via.To, via.Gateway, err)
	}
	return nil
}

// forgetNeighbours drops the MACs of some addresses, on every link.
func forgetNeighbours(ips []netip.Addr) error {
	links, err := net.Interfaces()
	if err != nil {
		return err
	}
	for _, link := range links {
		for _, ip := range ips {
			header := unix.NdMsg{Family: addressFamily(ip), Ifindex: int32(link.Index)}
			err := tellKernel(unix.RTM_DELNEIGH, 0, pack(header), attribute(unix.NDA_DST, ip.AsSlice()))
			if err != nil && !errors.Is(err, unix.ENOENT) {
				return fmt.Errorf("forget the MAC of %s on %s: %w", ip, link.Name, err)
			}
		}
	}
	return nil
}

func addressFamily(ip netip.Addr) uint8 {
	if ip.Is6() {
		return unix.AF_INET6
	}
	return unix.AF_INET
}

// tellKernel makes one rtnetlink request, and returns the error in the answer.
func tellKernel(kind, flags uint16, parts ...[]byte) error {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_ROUTE)
	if err != nil {
		return err
	}
	defer unix.Close(fd) //nolint:errcheck // it buffers nothing
	if _, err := unix.Write(fd, netlinkMessage(kind, flags|unix.NLM_F_REQUEST|unix.NLM_F_ACK, parts...)); err != nil {
		return err
	}
	answer := make([]byte, unix.SizeofNlMsghdr+unix.SizeofNlMsgerr)
	if _, err := unix.Read(fd, answer); err != nil {
		return err
	}
	if code := int32(binary.NativeEndian.Uint32(answer[unix.SizeofNlMsghdr:])); code != 0 {
		return syscall.Errno(-code)
	}
	return nil
}

func pack[T unix.NlMsghdr | unix.RtMsg | unix.NdMsg | unix.RtAttr | unix.RtNexthop](header T) []byte {
	packed, _ := binary.Append(nil, binary.NativeEndian, header) // each has a fixed size
	return packed
}

func netlinkMessage(kind, flags uint16, parts ...[]byte) []byte {
	body := slices.Concat(parts...)
	return append(pack(unix.NlMsghdr{Len: uint32(unix.SizeofNlMsghdr + len(body)), Type: kind, Flags: flags}), body...)
}

func attribute(kind uint16, value []byte) []byte {
	header := pack(unix.RtAttr{Len: uint16(unix.SizeofRtAttr + len(value)), Type: kind})
	return slices.Concat(header, value, make([]byte, aligned(len(value))-len(value)))
}

func aligned(size int) int { return (size + unix.RTA_ALIGNTO - 1) &^ (unix.RTA_ALIGNTO - 1) }

// records splits attributes or next hops. Both begin with their length, and then with 16 bits that are an attribute's type.
func records(packed []byte, headerSize int) iter.Seq2[uint16, []byte] {
	return func(yield func(uint16, []byte) bool) {
		for rest := packed; len(rest) >= headerSize; {
			size := int(binary.NativeEndian.Uint16(rest))
			if size < headerSize || size > len(rest) || !yield(binary.NativeEndian.Uint16(rest[2:]), rest[headerSize:size]) {
				return
			}
			rest = rest[min(aligned(size), len(rest)):]
		}
	}
}
