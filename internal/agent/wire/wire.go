// Package wire makes the sockets of clients and servers: source ports, lookups, keep-alives and TLS.
package wire

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"sync/atomic"

	"vlab/internal/agent"
)

// Dialer has what all connections of one client share.
type Dialer struct {
	Load agent.Load
	// tls is nil for plain text.
	tls *tls.Config
}

// NewDialer returns the dialer for a load.
func NewDialer(load agent.Load) *Dialer { return &Dialer{load, clientConfig(load)} }

// Wire returns the way to the server for one connection, or for one gRPC channel.
func (d *Dialer) Wire() *Wire { return &Wire{Dialer: d} }

// Wire dials for a library, and remembers the last error of the network, which the library's own
// errors reduce to text.
type Wire struct {
	*Dialer
	// Transcript is nil unless somebody wants one.
	Transcript *Transcript

	last    atomic.Pointer[error]
	backlog atomic.Pointer[backlog]
}

// Dial connects in TCP, and in TLS if the load has it. Alpn is the application protocol to offer there, if any.
func (w *Wire) Dial(ctx context.Context, alpn string) (*Conn, error) {
	return w.dial(ctx, alpn, false)
}

// Hold is [Wire.Dial] for a connection whose writes neither block nor fail, so that no library takes a full socket buffer
// for its end. Only a read tells of that. Each request must first [Wire.AwaitRoom].
func (w *Wire) Hold(ctx context.Context, alpn string) (*Conn, error) {
	return w.dial(ctx, alpn, true)
}

func (w *Wire) dial(ctx context.Context, alpn string, held bool) (*Conn, error) {
	tcp, err := dialTCP(ctx, w.Load)
	if err != nil {
		return nil, w.Note(err)
	}
	w.Transcript.connect()
	socket := &tapped{Conn: tcp, wire: w}
	c := &Conn{Conn: socket, tcp: tcp, transcript: w.Transcript}
	if held {
		b := &backlog{Conn: socket, tcp: tcp, failed: socket.note}
		w.backlog.Store(b)
		c.Conn = b
	}
	if w.tls != nil {
		if c.Conn, err = w.handshake(ctx, c.Conn, alpn); err != nil {
			_ = tcp.Close()
			return nil, w.Note(err)
		}
		c.failed = socket.note
	}
	return c, nil
}

// AwaitRoom waits until the socket of a held connection has taken all that was written to it, or has failed.
func (w *Wire) AwaitRoom(ctx context.Context) error {
	if b := w.backlog.Load(); b != nil {
		b.await(ctx)
	}
	return ctx.Err()
}

// Note remembers an error for [Wire.Explain], and returns it.
func (w *Wire) Note(err error) error {
	if err != nil && !errors.Is(err, net.ErrClosed) {
		w.last.Store(new(err))
	}
	return err
}

// Explain adds what the network did to a library's error.
func (w *Wire) Explain(err error) error {
	if last := w.last.Load(); last != nil {
		return errors.Join(err, *last)
	}
	return err
}
