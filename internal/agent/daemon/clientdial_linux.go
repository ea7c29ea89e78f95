package daemon

import (
	"context"
	"errors"
	"net"
	"sync/atomic"
	"syscall"

	"vlab/internal/agent"
)

// dial connects without TCP keep-alives, so that an idle connection is silent.
func dial(ctx context.Context, load agent.Load) (*net.TCPConn, error) {
	dialer, network, address := net.Dialer{KeepAlive: -1}, "tcp", load.Address
	if load.DNS != "" {
		network = "tcp4"
		if load.IPv6 {
			network = "tcp6"
		}
		host, port, err := net.SplitHostPort(address)
		if err != nil {
			return nil, err
		}
		// The dot rules out search domains. A shared resolver would let a lookup wait for an earlier one.
		address = net.JoinHostPort(host+".", port)
		dialer.Resolver = &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, load.DNS)
		}}
	}
	if load.Ports != nil {
		dialer.LocalAddr = &net.TCPAddr{Port: load.Ports.Next()}
	}
	conn, err := dialer.DialContext(ctx, network, address)
	if errors.Is(err, syscall.EADDRINUSE) || errors.Is(err, syscall.EADDRNOTAVAIL) { // nothing has been sent
		dialer.LocalAddr = nil
		conn, err = dialer.DialContext(ctx, network, address)
	}
	lookup, unresolved := errors.AsType[*net.DNSError](err)
	if from, ok := dialer.LocalAddr.(*net.TCPAddr); ok && err != nil && !unresolved {
		load.Ports.Skip(from.Port)
	}
	if unresolved && lookup.IsTimeout {
		return nil, context.DeadlineExceeded
	} else if err != nil {
		return nil, err
	}
	tcp := conn.(*net.TCPConn)
	// A reset leaves neither end in TIME_WAIT. A quick client would lose all its ports to that. A server would
	// reject the SYNs of later requests, once a node's NAT has forgotten the connection and hands its port out again.
	_ = tcp.SetLinger(0)
	return tcp, nil
}

// wire dials for a library, and remembers the last error of the network, which the library's own
// errors reduce to text.
type wire struct {
	load agent.Load
	last atomic.Pointer[error]
}

func (w *wire) dial(ctx context.Context) (net.Conn, error) {
	conn, err := dial(ctx, w.load)
	if err != nil {
		return nil, w.note(err)
	}
	return tapped{conn, w}, nil
}

func (w *wire) note(err error) error {
	if err != nil && !errors.Is(err, net.ErrClosed) {
		w.last.Store(&err)
	}
	return err
}

// explain adds what the network did to a library's error.
func (w *wire) explain(err error) error {
	if last := w.last.Load(); last != nil {
		return errors.Join(err, *last)
	}
	return err
}

type tapped struct {
	net.Conn
	wire *wire
}

func (t tapped) Read(p []byte) (int, error) {
	n, err := t.Conn.Read(p)
	return n, t.wire.note(err)
}

func (t tapped) Write(p []byte) (int, error) {
	n, err := t.Conn.Write(p)
	return n, t.wire.note(err)
}
