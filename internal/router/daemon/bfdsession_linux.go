package daemon

import (
	"log/slog"
	"math"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/osrg/gobgp/v4/pkg/packet/bfd"

	"vlab/internal/router"
)

// session is the passive end of asynchronous BFD (RFC 5880). It takes on the neighbour's interval and multiplier,
// as a router would whose operator has matched the two ends.
type session struct {
	send   func(bfd.BFDHeader)
	failed func()
	log    *slog.Logger

	mu sync.Mutex
	// own is the next packet to send, and theirs the last one received, or zero once that has run out.
	own, theirs bfd.BFDHeader
	// pace is the session's own bound on the interval. It rises to the one in own only when the neighbour has confirmed that.
	pace time.Duration
	// guarding is set if the session's failure must end the BGP session.
	guarding         bool
	transmit, expiry *time.Timer
	deadline         time.Time
}

// idlePace is that of a session which is not up.
const idlePace = time.Second

func newSession(send func(bfd.BFDHeader), failed func(), log *slog.Logger) *session {
	s := &session{send: send, failed: failed, log: log, pace: idlePace, own: bfd.BFDHeader{
		Version: 1, State: bfd.StateDown, MyDiscriminator: 1 + rand.Uint32N(math.MaxUint32),
		DesiredMinTxInterval: toWire(idlePace), RequiredMinRxInterval: toWire(router.LeastBFD),
	}}
	s.transmit, s.expiry = s.timer(s.tell), s.timer(s.expire)
	return s
}

func (s *session) timer(do func()) *time.Timer {
	return time.AfterFunc(math.MaxInt64, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		do()
	})
}

func toWire(d time.Duration) uint32 { return uint32(d.Microseconds()) }
func fromWire(microseconds uint32) time.Duration {
	return time.Duration(microseconds) * time.Microsecond
}

// accepts applies the checks of section 6.8.6.
func (s *session) accepts(p bfd.BFDHeader) bool {
	starts := p.YourDiscriminator == 0 && (p.State == bfd.StateDown || p.State == bfd.StateAdminDown)
	return p.Version == 1 && p.DetectTimeMultiplier > 0 && p.MyDiscriminator != 0 && (starts || p.YourDiscriminator == s.own.MyDiscriminator)
}

func (s *session) receive(p bfd.BFDHeader) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.accepts(p) {
		return
	}
	before, asked := s.own, s.theirs.RequiredMinRxInterval
	s.theirs, s.own.YourDiscriminator, s.own.DetectTimeMultiplier = p, p.MyDiscriminator, p.DetectTimeMultiplier
	interval := max(fromWire(p.DesiredMinTxInterval), router.LeastBFD)
	detection := time.Duration(p.DetectTimeMultiplier) * interval
	s.deadline = time.Now().Add(detection)
	s.expiry.Reset(detection)

	s.advance(p.State)
	if p.Final {
		s.own.Poll, s.pace = false, fromWire(s.own.DesiredMinTxInterval)
	}
	if s.own.State == bfd.StateUp && toWire(interval) != s.own.DesiredMinTxInterval {
		s.own.Poll, s.own.DesiredMinTxInterval, s.pace = true, toWire(interval), min(s.pace, interval)
	}
	if p.Poll {
		final := s.own
		final.Poll, final.Final = false, true
		s.send(final)
	}
	if s.own != before || p.RequiredMinRxInterval != asked {
		s.tell()
	}
}

// advance is the state machine.
func (s *session) advance(theirs bfd.StateType) {
	switch own := s.own.State; {
	case theirs == bfd.StateAdminDown: // says nothing of the path (RFC 5882)
		s.guarding = false
		s.goDown(bfd.DiagnosticNeighborSignaledSessionDown)
	case own == bfd.StateUp && theirs == bfd.StateDown:
		s.goDown(bfd.DiagnosticNeighborSignaledSessionDown)
	case own == bfd.StateDown && theirs == bfd.StateDown:
		s.own.State = bfd.StateInit
	case own != bfd.StateUp && theirs == bfd.StateInit, own == bfd.StateInit && theirs == bfd.StateUp:
		s.own.State, s.own.Diagnostic = bfd.StateUp, bfd.DiagnosticNoDiagnostic
		s.log.Info("BFD is up")
	}
	s.guarding = s.own.State == bfd.StateUp
}

func (s *session) goDown(why bfd.DiagnosticType) {
	if s.guarding {
		go s.failed()
	}
	if s.own.State == bfd.StateUp {
		s.log.Info("BFD is down", "reason", why)
	}
	s.own.State, s.own.Diagnostic, s.own.Poll, s.own.DesiredMinTxInterval = bfd.StateDown, why, false, toWire(idlePace)
	s.pace, s.guarding = idlePace, false
}

func (s *session) expire() {
	if time.Now().Before(s.deadline) { // a packet came while the timer waited for the lock
		return
	}
	s.goDown(bfd.DiagnosticControlDetectionTimeExpired)
	s.theirs, s.own.YourDiscriminator = bfd.BFDHeader{}, 0
	s.tell()
}

// tell sends a packet, and schedules the next if the neighbour wants any.
func (s *session) tell() {
	s.send(s.own)
	if s.transmit.Stop(); s.theirs.RequiredMinRxInterval > 0 {
		interval := max(s.pace, fromWire(s.theirs.RequiredMinRxInterval))
		s.transmit.Reset(interval*75/100 + rand.N(interval*15/100)) // section 6.8.7
	}
}

// release leaves the BGP session alone until the neighbour is next heard.
func (s *session) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.guarding = false
}
