package daemon

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"sync"

	"github.com/osrg/gobgp/v4/pkg/packet/bfd"
	"golang.org/x/net/ipv4"
	"golang.org/x/net/ipv6"
)

// The ports of BFD over one hop (RFC 5881) and over several (RFC 5883), and the first that a packet may come from.
const singleHopPort, multihopPort, sourcePort = 3784, 4784, 49152

// guard answers each neighbour that starts BFD, and sends nothing to the others.
//
// gobgp's own BFD sends at one rate to all, whatever they ask for. Any rate would be too slow for some, and wasted on most.
type guard struct {
	// failed is told of a neighbour whose session was up, and is not.
	failed func(peer netip.Addr)
	log    *slog.Logger

	mu       sync.Mutex
	sessions map[netip.AddrPort]*session
}

func newGuard(failed func(peer netip.Addr), log *slog.Logger) *guard {
	return &guard{failed: failed, log: log, sessions: map[netip.AddrPort]*session{}}
}

// listen answers at an address for the rest of the process's life.
func (g *guard) listen(own netip.Addr, fail func(error)) error {
	open := func(port uint16) (*net.UDPConn, error) {
		return net.ListenUDP("udp", net.UDPAddrFromAddrPort(netip.AddrPortFrom(own, port)))
	}
	out, err := open(sourcePort)
	// The greatest hop limit proves that a packet is a neighbour's.
	if err == nil && own.Is4() {
		err = ipv4.NewConn(out).SetTTL(255)
	} else if err == nil {
		err = ipv6.NewConn(out).SetHopLimit(255)
	}
	single, singleErr := open(singleHopPort)
	multi, multiErr := open(multihopPort)
	if err := errors.Join(err, singleErr, multiErr); err != nil {
		return fmt.Errorf("listen for BFD: %w", err)
	}
	go func() { fail(g.serve(single, out, singleHopPort)) }()
	go func() { fail(g.serve(multi, out, multihopPort)) }()
	return nil
}

func (g *guard) serve(in, out *net.UDPConn, port uint16) error {
	for buffer := make([]byte, 256); ; {
		n, from, err := in.ReadFromUDPAddrPort(buffer)
		if err != nil {
			return fmt.Errorf("read a BFD packet: %w", err)
		}
		var packet bfd.BFDHeader
		if packet.UnmarshalBinary(buffer[:n]) == nil {
			g.sessionWith(netip.AddrPortFrom(from.Addr(), port), out).receive(packet)
		}
	}
}

func (g *guard) sessionWith(peer netip.AddrPort, out *net.UDPConn) *session {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.sessions[peer] == nil {
		send := func(packet bfd.BFDHeader) {
			packed, _ := packet.MarshalBinary()         // its fields are valid
			_, _ = out.WriteToUDPAddrPort(packed, peer) // BFD is there to notice what is lost
		}
		g.sessions[peer] = newSession(send, func() { g.failed(peer.Addr()) }, g.log.With("peer", peer.Addr()))
	}
	return g.sessions[peer]
}

// release keeps what is left of a neighbour's BFD, whose BGP session has ended, from ending its next one.
func (g *guard) release(peer netip.Addr) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for with, s := range g.sessions {
		if with.Addr() == peer {
			s.release()
		}
	}
}
