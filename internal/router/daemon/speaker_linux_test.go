package daemon

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/osrg/gobgp/v4/api"
	"github.com/osrg/gobgp/v4/pkg/packet/bgp"

	"vlab/internal/router"
)

const routerAS = 64512

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// peer is a node's end of a session, on a loopback address of its own.
type peer struct {
	net.Conn
	asn uint16
}

func (p peer) send(m *bgp.BGPMessage) { must(p.Write(must(m.Serialize()))) }

func (p peer) advertise(prefix, hop string, prepend int) {
	nlri := []bgp.PathNLRI{{NLRI: must(bgp.NewIPAddrPrefix(netip.MustParsePrefix(prefix)))}}
	attributes := []bgp.PathAttributeInterface{
		bgp.NewPathAttributeOrigin(0),
		bgp.NewPathAttributeAsPath([]bgp.AsPathParamInterface{bgp.NewAsPathParam(bgp.BGP_ASPATH_ATTR_TYPE_SEQ, slices.Repeat([]uint16{p.asn}, 1+prepend))}),
	}
	if p.asn == routerAS {
		attributes = append(attributes[:1], bgp.NewPathAttributeAsPath(nil), bgp.NewPathAttributeLocalPref(100))
	}
	if next := netip.MustParseAddr(hop); next.Is6() {
		p.send(bgp.NewBGPUpdateMessage(nil, append(attributes, must(bgp.NewPathAttributeMpReachNLRI(bgp.RF_IPv6_UC, nlri, next))), nil))
	} else {
		p.send(bgp.NewBGPUpdateMessage(nil, append(attributes, must(bgp.NewPathAttributeNextHop(next))), nlri))
	}
}

func TestRoutesFollowTheSessions(t *testing.T) {
	free := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	port := free.Addr().(*net.TCPAddr).Port
	must(0, free.Close())
	config := router.Config{ASN: routerAS, Hold: 240 * time.Second, Addresses: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/24")}}
	s := newSpeaker(config, slog.New(slog.DiscardHandler))
	ended := make(chan netip.Addr, 8)
	must(0, s.start(t.Context(), int32(port), func(peer netip.Addr) { ended <- peer }))
	t.Cleanup(s.server.Stop)
	// gobgp refuses next hops on the loopback, and the test cannot listen on these.
	s.Addresses = []netip.Prefix{netip.MustParsePrefix("10.0.0.254/16"), netip.MustParsePrefix("fd00::fe/64")}

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	changes := make(chan string, 64)
	go func() {
		changes <- s.follow(ctx, func(to netip.Prefix, hops []netip.Addr) error {
			changes <- fmt.Sprint(to, hops)
			return nil
		}).Error()
	}()
	expect := func(want string) {
		t.Helper()
		if got := <-changes; got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
	open := func(own string, asn uint16) peer {
		dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(own)}}
		p := peer{must(dialer.DialContext(ctx, "tcp", free.Addr().String())), asn}
		t.Cleanup(func() { _ = p.Close() })
		families := bgp.NewOptionParameterCapability([]bgp.ParameterCapabilityInterface{bgp.NewCapMultiProtocol(bgp.RF_IPv4_UC), bgp.NewCapMultiProtocol(bgp.RF_IPv6_UC)})
		p.send(must(bgp.NewBGPOpenMessage(asn, 180, netip.MustParseAddr(own), []bgp.OptionParameterInterface{families})))
		p.send(bgp.NewBGPKeepAliveMessage())
		return p
	}

	a, b := open("127.0.0.2", 65001), open("127.0.0.3", 65002)
	b.advertise("192.0.2.9/32", "10.0.0.3", 0)
	expect("192.0.2.9/32 [10.0.0.3]")
	a.advertise("192.0.2.9/32", "10.0.0.2", 0)
	expect("192.0.2.9/32 [10.0.0.2 10.0.0.3]")

	// The longer path stands by.
	b.advertise("192.0.2.9/32", "10.0.0.3", 1)
	expect("192.0.2.9/32 [10.0.0.2]")
	must(0, s.server.ListPeer(ctx, &api.ListPeerRequest{EnableAdvertised: true}, func(p *api.Peer) {
		if timers := p.Timers.State; timers.NegotiatedHoldTime != 180 || timers.KeepaliveInterval != 60 {
			t.Errorf("the timers of %s are %v", p.State.NeighborAddress, timers)
		}
		for _, family := range p.AfiSafis {
			if family.State.Advertised > 0 {
				t.Errorf("%s is told of routes", p.State.NeighborAddress)
			}
		}
	}))
	s.drop(ctx, netip.MustParseAddr("127.0.0.2"))
	expect("192.0.2.9/32 [10.0.0.3]")
	select {
	case peer := <-ended:
		if peer.String() != "127.0.0.2" {
			t.Errorf("the session of %s has ended", peer)
		}
	case <-ctx.Done():
		t.Error("the end of the session went untold")
	}

	// Of these, only the last can be used.
	b.advertise("0.0.0.0/0", "10.0.0.3", 0)
	b.advertise("192.0.2.10/32", "10.1.0.3", 0)
	b.advertise("192.0.2.11/32", "10.0.0.254", 0)
	b.advertise("192.0.2.12/32", "10.0.255.255", 0)
	b.advertise("2001:db8::1/128", "::ffff:10.0.0.3", 0)
	b.advertise("2001:db8::9/128", "fd00::3", 0)
	expect("2001:db8::9/128 [fd00::3]")

	open("127.0.0.4", routerAS).advertise("192.0.2.0/28", "10.0.0.4", 0)
	expect("192.0.2.0/28 [10.0.0.4]")

	must(0, b.Close())
	if got := []string{<-changes, <-changes}; !slices.Contains(got, "192.0.2.9/32 []") || !slices.Contains(got, "2001:db8::9/128 []") {
		t.Errorf("after the last session: %q", got)
	}
}

// In any other order, an address would for a moment have no route, or one that it has neither before nor after.
func TestOrderOfChanges(t *testing.T) {
	table := func(hop string, prefixes ...string) routes {
		r := routes{netip.MustParsePrefix("198.51.100.0/24"): {netip.MustParseAddr("10.0.0.9")}}
		for _, prefix := range prefixes {
			r[netip.MustParsePrefix(prefix)] = []netip.Addr{netip.MustParseAddr(hop)}
		}
		return r
	}
	got := table("10.0.0.3", "192.0.2.0/25", "192.0.2.0/26").changesFrom(table("10.0.0.2", "192.0.2.9/32", "192.0.2.0/24", "192.0.2.0/25"))
	if want := "[192.0.2.0/26 192.0.2.0/25 192.0.2.0/24 192.0.2.9/32]"; fmt.Sprint(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
