package daemon

import (
	"errors"
	"fmt"
	"iter"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// ring is memory into which the kernel copies the start of each frame on any link, as packet(7) describes. A frame
// costs the agent no wake-up and no system call.
type ring struct {
	fd     int
	memory []byte
	next   int
}

const (
	// A slot has room for 190 bytes of a frame, which is more than any headers that are kept.
	slotSize = 256
	// ringSlots hold 80,000 frames a second, if they are read every [drainInterval].
	ringSlots = 1 << 14
)

// arrival is a frame in the ring. Its bytes are valid until the next.
type arrival struct {
	wall time.Time
	frame
	// length is that of the whole payload.
	length int
	// sent is set if the frame is leaving by its link.
	sent bool
}

func openRing() (*ring, error) {
	// Without a protocol the socket takes nothing, until it is bound.
	fd, err := unix.Socket(unix.AF_PACKET, unix.SOCK_RAW|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("open a packet socket: %w", err)
	}
	const size, block = slotSize * ringSlots, 1 << 16 // a block is a multiple of any page
	r := &ring{fd: fd}
	err = unix.SetsockoptInt(fd, unix.SOL_PACKET, unix.PACKET_VERSION, unix.TPACKET_V2)
	if err == nil {
		layout := unix.TpacketReq{Block_size: block, Block_nr: size / block, Frame_size: slotSize, Frame_nr: ringSlots}
		err = unix.SetsockoptTpacketReq(fd, unix.SOL_PACKET, unix.PACKET_RX_RING, &layout)
	}
	if err == nil {
		r.memory, err = unix.Mmap(fd, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	}
	if err == nil {
		err = unix.Bind(fd, &unix.SockaddrLinklayer{Protocol: frame{etherType: unix.ETH_P_ALL}.protocol()})
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("set up a packet ring: %w", err), r.close())
	}
	return r, nil
}

// arrivals has the frames since the last call, and at most one ring of them.
func (r *ring) arrivals() iter.Seq[arrival] {
	return func(yield func(arrival) bool) {
		for range ringSlots {
			slot := r.memory[r.next*slotSize:][:slotSize]
			header := (*unix.Tpacket2Hdr)(unsafe.Pointer(&slot[0]))
			if atomic.LoadUint32(&header.Status)&unix.TP_STATUS_USER == 0 {
				return
			}
			a, ok := arrivalIn(slot, header)
			more := !ok || yield(a)
			atomic.StoreUint32(&header.Status, unix.TP_STATUS_KERNEL)
			if r.next = (r.next + 1) % ringSlots; !more {
				return
			}
		}
	}
}

func arrivalIn(slot []byte, header *unix.Tpacket2Hdr) (arrival, bool) {
	link := (*unix.RawSockaddrLinklayer)(unsafe.Pointer(&slot[unix.SizeofTpacket2Hdr]))
	raw := slot[header.Mac:][:header.Snaplen]
	a := arrival{wall: time.Unix(int64(header.Sec), int64(header.Nsec)), sent: link.Pkttype == unix.PACKET_OUTGOING}
	switch {
	case link.Hatype == unix.ARPHRD_LOOPBACK && a.sent: // it comes in again
		return a, false
	case link.Hatype == unix.ARPHRD_ETHER, link.Hatype == unix.ARPHRD_LOOPBACK:
		a.frame = parseFrame(raw)
	default: // a tunnel has no MACs
		none := make([]byte, macSize)
		// Swapping the bytes of a protocol gives its EtherType, as the reverse does.
		a.frame = frame{none, none, frame{etherType: link.Protocol}.protocol(), raw[min(int(header.Net-header.Mac), len(raw)):]}
	}
	a.length = int(header.Len) - (len(raw) - len(a.payload))
	return a, true
}

// dropped counts the frames that found the ring full since the last call.
func (r *ring) dropped() (int, error) {
	counts, err := unix.GetsockoptTpacketStats(r.fd, unix.SOL_PACKET, unix.PACKET_STATISTICS)
	if err != nil {
		return 0, fmt.Errorf("count the dropped packets: %w", err)
	}
	return int(counts.Drops), nil
}

func (r *ring) close() (err error) {
	if r.memory != nil {
		err = unix.Munmap(r.memory)
	}
	return errors.Join(err, unix.Close(r.fd))
}
