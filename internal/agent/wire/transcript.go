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
	Heard             []byte
}

// Transcript collects a [Seen]. A nil one collects nothing.
type Transcript struct {
	mu   sync.Mutex
	seen Seen
	// framed is set once the protocol tells what it hears.
	framed bool
}

// mostHeard is in bytes.
const mostHeard = 256

// Seen returns what there is so far.
func (t *Transcript) Seen() (seen Seen) {
	t.update(func(s *Seen) { seen = *s })
	return seen
}

// Message takes the place of the bytes that were read, for a protocol that has messages.
func (t *Transcript) Message(message []byte) {
	t.update(func(s *Seen) { t.framed, s.Heard = true, slices.Clone(message[:min(len(message), mostHeard)]) })
}

func (t *Transcript) connect() { t.update(func(s *Seen) { s.Connected = true }) }

func (t *Transcript) hear(p []byte) {
	t.update(func(s *Seen) {
		if !t.framed {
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
