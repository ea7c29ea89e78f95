package wire

import (
	"slices"
	"sync"
)

// Seen is how far a connection came, and what the server said first.
type Seen struct {
	// Connected is set after the handshake of TCP, and Secured after that of TLS.
	Connected, Secured bool
	// CertificateWanted is set if the server asked the client for one, which it may do without insisting.
	CertificateWanted bool
	// Heard has the first bytes, or if Framed is set, those of the last message.
	Heard  []byte
	Framed bool
}

// Transcript collects a [Seen]. A nil one collects nothing.
type Transcript struct {
	mu   sync.Mutex
	seen Seen
}

// mostHeard is in bytes.
const mostHeard = 512

// Seen returns what there is so far.
func (t *Transcript) Seen() (seen Seen) {
	t.update(func(s *Seen) { seen = *s })
	return seen
}

// Message takes the place of the bytes that were read, for a protocol that has messages.
func (t *Transcript) Message(message []byte) {
	t.update(func(s *Seen) { s.Framed, s.Heard = true, slices.Clone(message[:min(len(message), mostHeard)]) })
}

func (t *Transcript) connect() { t.update(func(s *Seen) { s.Connected = true }) }

func (t *Transcript) hear(p []byte) {
	t.update(func(s *Seen) {
		if !s.Framed {
			s.Heard = append(s.Heard, p[:min(len(p), mostHeard-len(s.Heard))]...)
		}
	})
}

func (t *Transcript) update(change func(*Seen)) {
	if t != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		change(&t.seen)
	}
}
