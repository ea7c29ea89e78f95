package wire

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"syscall"

	"vlab/internal/agent"
)

// dialTCP connects with no keep-alives but those of the load, so that an idle connection is silent.
func dialTCP(ctx context.Context, load agent.Load) (*net.TCPConn, error) {
	conn, err := dial(ctx, load, "tcp", func(port int) net.Addr { return &net.TCPAddr{Port: port} })
	if err != nil {
		return nil, err
	}
	tcp := conn.(*net.TCPConn)
	// A reset leaves neither end in TIME_WAIT. A quick client would lose all its ports to that. A server would
	// reject the SYNs of later requests, once a node's NAT has forgotten the connection and hands its port out again.
	_ = tcp.SetLinger(0)
	if err := keepAlive(tcp, load.KeepAlive); err != nil {
		return nil, errors.Join(err, tcp.Close())
	}
	return tcp, nil
}

// keepAlive comes after the handshake, which the user timeout would cut short.
func keepAlive(tcp *net.TCPConn, k agent.KeepAlive) (err error) {
	if k.TCP > 0 {
		err = tcp.SetKeepAliveConfig(net.KeepAliveConfig{Enable: true, Idle: k.TCP, Interval: k.TCP, Count: agent.KeepAliveProbes})
	}
	if k.UserTimeout > 0 {
		err = errors.Join(err, setUserTimeout(tcp, k.UserTimeout))
	}
	return err
}

// DialUDP opens a flow. Its socket is connected, and so hears of a port that is unreachable.
func (w *Wire) DialUDP(ctx context.Context) (net.Conn, error) {
	return dial(ctx, w.Load, "udp", func(port int) net.Addr { return &net.UDPAddr{Port: port} })
}

// Shun takes the source port of a flow that got no answer out of turn, like that of a failed handshake.
func (w *Wire) Shun(flow net.Conn) {
	if w.Load.Ports != nil {
		w.Load.Ports.Skip(portOf(flow.LocalAddr()))
	}
}

func dial(ctx context.Context, load agent.Load, network string, local func(port int) net.Addr) (net.Conn, error) {
	dialer, address := net.Dialer{KeepAlive: -1}, load.Address
	if load.DNS != "" {
		family := "4"
		if load.IPv6 {
			family = "6"
		}
		host, port, err := net.SplitHostPort(address)
		if err != nil {
			return nil, err
		}
		// The dot rules out search domains. A shared resolver would let a lookup wait for an earlier one.
		network, address = network+family, net.JoinHostPort(host+".", port)
		dialer.Resolver = &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, load.DNS)
		}}
	}
	if load.Ports != nil {
		dialer.LocalAddr = local(load.Ports.Next())
	}
	conn, err := dialer.DialContext(ctx, network, address)
	if errors.Is(err, syscall.EADDRINUSE) || errors.Is(err, syscall.EADDRNOTAVAIL) { // nothing has been sent
		dialer.LocalAddr = nil
		if conn, err = dialer.DialContext(ctx, network, address); err == nil && load.Ports != nil {
			load.Ports.Borrow(portOf(conn.LocalAddr()))
		}
	}
	lookup, unresolved := errors.AsType[*net.DNSError](err)
	if dialer.LocalAddr != nil && err != nil && !unresolved {
		load.Ports.Skip(portOf(dialer.LocalAddr))
	}
	if unresolved && lookup.IsTimeout {
		return nil, context.DeadlineExceeded
	}
	return conn, err
}

func portOf(a net.Addr) int { return int(a.(interface{ AddrPort() netip.AddrPort }).AddrPort().Port()) }
