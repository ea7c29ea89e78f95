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

// resolver is ARP or NDP, for one [inquiry].
type resolver interface {
	// question asks for the address as a new client does.
	question() frame
	read(frame) (agent.ARP, meaning)
}

// inquiry has the address that is asked for, and those of the asker.
type inquiry struct {
	vip, own netip.Addr
	mac      net.HardwareAddr
}

// meaning is what a frame says of the sniffed address.
type meaning int

const (
	unrelated meaning = iota
	// answering is for the agent alone. No client sees it, so it announces nothing.
	answering
	announcing
)

const macSize, ethernetSize = 6, 14

// frame is one of Ethernet.
type frame struct {
	to, from  net.HardwareAddr
	etherType uint16
	payload   []byte
}

func parseFrame(raw []byte) frame {
	if len(raw) < ethernetSize {
		return frame{}
	}
	return frame{raw[:6], raw[6:12], binary.BigEndian.Uint16(raw[12:]), raw[ethernetSize:]}
}

func (f frame) bytes() []byte {
	return slices.Concat([]byte(f.to), f.from, binary.BigEndian.AppendUint16(nil, f.etherType), f.payload)
}

// protocol is the EtherType in network byte order, as packet sockets take it.
func (f frame) protocol() uint16 {
	return binary.NativeEndian.Uint16(binary.BigEndian.AppendUint16(nil, f.etherType))
}

// sniff reports the frames that announce an address, and who answers when asked for it.
func (a *daemon) sniff(ctx context.Context, address string, fail func(error)) error {
	vip, err := netip.ParseAddr(address)
	if err != nil {
		return err
	}
	eth0, own, err := ownAddresses()
	if err != nil {
		return err
	}
	i := slices.IndexFunc(own, func(ip netip.Addr) bool { return sameFamily(ip, vip) })
	if i < 0 {
		return fmt.Errorf("cannot ask for %s: eth0 has no address in that family", vip)
	}
	q := inquiry{vip, own[i], eth0.HardwareAddr}
	var by resolver = arp{q}
	if vip.Is6() {
		by = ndp{q}
	}
	question := by.question()
	roll := newRollCall(func(at agent.Time, answer agent.Answer) {
		a.send(agent.Message{At: at, IPv6: vip.Is6(), Answer: &answer})
	})
	err = listen(syscall.AF_PACKET, int(question.protocol()), nil, fail, func(raw []byte) error {
		switch claim, as := by.read(parseFrame(raw)); as {
		case unrelated:
		case answering:
			roll.answered(claim.MAC, a.clock.now())
		case announcing:
			a.send(agent.Message{At: a.clock.now(), IPv6: vip.Is6(), ARP: &claim})
		}
		return nil
	})
	if err != nil {
		return err
	}
	return ask(ctx, eth0, question, roll, fail)
}

// ask repeats a question until ctx ends.
func ask(ctx context.Context, link *net.Interface, question frame, roll *rollCall, fail func(error)) error {
	fd, err := syscall.Socket(syscall.AF_PACKET, syscall.SOCK_RAW|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return fmt.Errorf("open a socket: %w", err)
	}
	go func() {
		defer syscall.Close(fd) //nolint:errcheck // it buffers nothing
		raw, out := question.bytes(), &syscall.SockaddrLinklayer{Protocol: question.protocol(), Ifindex: link.Index}
		for tick := time.Tick(agent.AskInterval); ctx.Err() == nil; <-tick {
			roll.asking()
			if err := syscall.Sendto(fd, raw, 0, out); err != nil {
				fail(fmt.Errorf("ask who has the VIP: %w", err))
			}
		}
	}()
	return nil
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
