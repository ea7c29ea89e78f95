package daemon

import (
	"log/slog"
	"net/netip"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/osrg/gobgp/v4/pkg/packet/bfd"

	"vlab/internal/router"
)

// neighbour is the other end of a session, in a bubble's time.
type neighbour struct {
	*session
	packet bfd.BFDHeader

	mu       sync.Mutex
	heard    []bfd.BFDHeader
	times    []time.Time
	failures []time.Time
}

func newNeighbour(interval time.Duration, multiplier uint8) *neighbour {
	n := &neighbour{packet: bfd.BFDHeader{
		Version: 1, MyDiscriminator: 7, DetectTimeMultiplier: multiplier, DesiredMinTxInterval: toWire(interval), RequiredMinRxInterval: toWire(interval),
	}}
	n.session = newSession(func(p bfd.BFDHeader) {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.heard, n.times = append(n.heard, p), append(n.times, time.Now())
	}, func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.failures = append(n.failures, time.Now())
	}, slog.New(slog.DiscardHandler))
	return n
}

// say sends one packet, which confirms a poll as a real neighbour's would. It returns the session's last.
func (n *neighbour) say(state bfd.StateType) bfd.BFDHeader {
	p := n.packet
	if p.State = state; state != bfd.StateDown {
		p.YourDiscriminator, p.Final = n.last().MyDiscriminator, n.last().Poll
	}
	n.receive(p)
	synctest.Wait()
	return n.last()
}

func (n *neighbour) last() bfd.BFDHeader {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.heard[len(n.heard)-1]
}

func (n *neighbour) sentAt() []time.Time {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.times
}

func (n *neighbour) failedAt() []time.Time {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.failures
}

func (n *neighbour) comeUp(t *testing.T) {
	t.Helper()
	if got := n.say(bfd.StateDown); got.State != bfd.StateInit || got.YourDiscriminator != 7 || fromWire(got.DesiredMinTxInterval) != time.Second {
		t.Fatalf("the answer to Down is %+v", got)
	}
	if got := n.say(bfd.StateUp); got.State != bfd.StateUp {
		t.Fatalf("the answer to Up is %+v", got)
	}
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func TestBFDFollowsTheNeighboursTimers(t *testing.T) {
	for _, tc := range []struct {
		asked, agreed time.Duration
		multiplier    uint8
	}{
		{300 * time.Millisecond, 300 * time.Millisecond, 3},
		{10 * time.Millisecond, 10 * time.Millisecond, 5},
		{time.Minute, time.Minute, 3},
		{300 * time.Microsecond, router.LeastBFD, 3},
	} {
		t.Run(tc.asked.String(), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				n := newNeighbour(tc.asked, tc.multiplier)
				n.comeUp(t)
				n.say(bfd.StateUp)
				steady := len(n.sentAt())
				for range 50 {
					pass(tc.agreed)
					n.say(bfd.StateUp)
				}
				if got := n.last(); got.Poll || fromWire(got.DesiredMinTxInterval) != tc.agreed || got.DetectTimeMultiplier != tc.multiplier {
					t.Errorf("the session sends %+v", got)
				}
				if sent := len(n.sentAt()) - steady; sent < 50 || sent > 50*4/3 {
					t.Errorf("it sent %d packets in 50 intervals", sent)
				}
				for i := steady; i < len(n.sentAt()); i++ {
					if gap := n.sentAt()[i].Sub(n.sentAt()[i-1]); gap > tc.agreed {
						t.Errorf("it was silent for %s", gap)
					}
				}

				silent := time.Now()
				pass(time.Hour)
				if want := silent.Add(time.Duration(tc.multiplier) * tc.agreed); len(n.failedAt()) != 1 || !n.failedAt()[0].Equal(want) {
					t.Fatalf("it failed at %v, want once at %s", n.failedAt(), want)
				}
				if got := n.last(); got.State != bfd.StateDown || n.sentAt()[len(n.sentAt())-1].After(n.failedAt()[0]) {
					t.Errorf("it should say Down and fall silent, and last sent %+v", got)
				}
				n.comeUp(t)
			})
		})
	}
}

func TestBFDEndsOnlyTheSessionThatItGuards(t *testing.T) {
	for title, tc := range map[string]struct {
		then     func(*neighbour, *guard)
		failures int
	}{
		"the neighbour has lost the router": {func(n *neighbour, _ *guard) { n.say(bfd.StateDown) }, 1},
		"BFD is switched off":               {func(n *neighbour, _ *guard) { n.say(bfd.StateAdminDown) }, 0},
		"the speaker restarts": {func(n *neighbour, g *guard) {
			g.release(netip.IPv6Loopback())
			n.say(bfd.StateDown)
		}, 0},
		"BFD outlasts a BGP session": {func(n *neighbour, g *guard) {
			g.release(netip.IPv6Loopback())
			n.say(bfd.StateUp)
		}, 1},
		"another's BGP session ends": {func(_ *neighbour, g *guard) { g.release(netip.IPv6Loopback().Next()) }, 1},
	} {
		t.Run(title, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				n := newNeighbour(time.Second, 3)
				n.comeUp(t)
				tc.then(n, &guard{sessions: map[netip.AddrPort]*session{netip.AddrPortFrom(netip.IPv6Loopback(), singleHopPort): n.session}})
				if pass(time.Minute); len(n.failedAt()) != tc.failures {
					t.Errorf("%d failures, want %d", len(n.failedAt()), tc.failures)
				}
			})
		})
	}
}

func TestBFDAnswersAPoll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := newNeighbour(time.Second, 3)
		n.comeUp(t)
		n.packet.Poll = true
		if got := n.say(bfd.StateUp); !got.Final || got.Poll {
			t.Errorf("the answer is %+v", got)
		}
	})
}

func TestBFDIgnoresInvalidPackets(t *testing.T) {
	for title, spoil := range map[string]func(*bfd.BFDHeader){
		"another version":      func(p *bfd.BFDHeader) { p.Version = 0 },
		"no multiplier":        func(p *bfd.BFDHeader) { p.DetectTimeMultiplier = 0 },
		"no discriminator":     func(p *bfd.BFDHeader) { p.MyDiscriminator = 0 },
		"up with no one":       func(p *bfd.BFDHeader) { p.State = bfd.StateUp },
		"for an older session": func(p *bfd.BFDHeader) { p.YourDiscriminator = 1 },
	} {
		synctest.Test(t, func(t *testing.T) {
			n := newNeighbour(time.Second, 3)
			n.own.MyDiscriminator, n.packet.State = 2, bfd.StateDown
			spoil(&n.packet)
			n.receive(n.packet)
			if pass(time.Minute); len(n.sentAt()) > 0 {
				t.Errorf("%s: the session answers %+v", title, n.heard)
			}
		})
	}
}
