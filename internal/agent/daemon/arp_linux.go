package daemon

import (
	"context"
	"encoding/binary"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"sync"
	"syscall"
	"time"

	"vlab/internal/agent"
)

// The operations and the size of an ARP packet for IPv4 over Ethernet (RFC 826).
const arpRequest, arpReply, arpSize = 1, 2, 28

// arpProtocol is the EtherType in network byte order, as packet sockets take it.
func arpProtocol() uint16 {
	return binary.NativeEndian.Uint16(binary.BigEndian.AppendUint16(nil, syscall.ETH_P_ARP))
}

// sniff reports the ARP frames that claim an address, and who answers when asked for it.
func (a *daemon) sniff(ctx context.Context, address string, fail func(error)) error {
	ip, err := netip.ParseAddr(address)
	if err != nil {
		return err
	}
	eth0, own, err := ownAddress()
	if err != nil {
		return err
	}
	roll := newRollCall(func(at agent.Time, answer agent.Answer) { a.send(agent.Message{At: at, Answer: &answer}) })
	err = listen(syscall.AF_PACKET, int(arpProtocol()), nil, fail, func(packet []byte) error {
		switch frame, target, ok := parseARP(packet, ip); {
		case !ok:
		case frame.Reply && target == own: // no client sees it, so it announces nothing
			roll.answered(frame.MAC, a.clock.now())
		default:
			a.send(agent.Message{At: a.clock.now(), ARP: &frame})
		}
		return nil
	})
	if err != nil {
		return err
	}
	return ask(ctx, eth0, whoHas(ip, eth0.HardwareAddr, own), roll, fail)
}

// ask broadcasts a question until ctx ends.
func ask(ctx context.Context, link *net.Interface, question []byte, roll *rollCall, fail func(error)) error {
	fd, err := syscall.Socket(syscall.AF_PACKET, syscall.SOCK_DGRAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return fmt.Errorf("open a socket: %w", err)
	}
	everyone := &syscall.SockaddrLinklayer{Protocol: arpProtocol(), Ifindex: link.Index, Halen: 6, Addr: [8]byte{255, 255, 255, 255, 255, 255}}
	go func() {
		defer syscall.Close(fd) //nolint:errcheck // it buffers nothing
		for tick := time.Tick(agent.AskInterval); ctx.Err() == nil; <-tick {
			roll.asking()
			if err := syscall.Sendto(fd, question, 0, everyone); err != nil {
				fail(fmt.Errorf("send an ARP request: %w", err))
			}
		}
	}()
	return nil
}

func whoHas(ip netip.Addr, fromMAC net.HardwareAddr, from netip.Addr) []byte {
	header := []byte{0, syscall.ARPHRD_ETHER, 8, 0, 6, 4, 0, arpRequest}
	return slices.Concat(header, fromMAC, from.AsSlice(), make([]byte, 6), ip.AsSlice())
}

// parseARP reads a packet if its sender has the address ip.
func parseARP(packet []byte, ip netip.Addr) (frame agent.ARP, target netip.Addr, ok bool) {
	if len(packet) < arpSize || netip.AddrFrom4([4]byte(packet[14:18])) != ip {
		return frame, target, false
	}
	frame = agent.ARP{MAC: net.HardwareAddr(packet[8:14]).String(), Reply: binary.BigEndian.Uint16(packet[6:]) == arpReply}
	return frame, netip.AddrFrom4([4]byte(packet[24:28])), true
}

// rollCall reports when a MAC starts and stops to answer. It counts questions and not time, so an agent that
// was kept from running takes nobody for silent.
type rollCall struct {
	report func(agent.Time, agent.Answer)

	mu      sync.Mutex
	present map[string]lastAnswer
}

type lastAnswer struct {
	at         agent.Time
	askedSince int
}

func newRollCall(report func(agent.Time, agent.Answer)) *rollCall {
	return &rollCall{report: report, present: map[string]lastAnswer{}}
}

func (r *rollCall) answered(mac string, at agent.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, ok := r.present[mac]; !ok {
		r.report(at, agent.Answer{MAC: mac, Present: true})
	}
	r.present[mac] = lastAnswer{at: at}
}

func (r *rollCall) asking() {
	const patience = 3 // questions, as many as Linux asks
	r.mu.Lock()
	defer r.mu.Unlock()
	for mac, last := range r.present {
		if last.askedSince < patience {
			r.present[mac] = lastAnswer{last.at, last.askedSince + 1}
			continue
		}
		delete(r.present, mac)
		r.report(last.at, agent.Answer{MAC: mac})
	}
}
