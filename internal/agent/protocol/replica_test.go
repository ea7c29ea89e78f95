package protocol

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"vlab/internal/agent"
	"vlab/internal/agent/client"
	"vlab/internal/agent/wire"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// longEnough bounds each wait for something that must happen.
const longEnough = time.Minute

func await(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for limit := time.Now().Add(longEnough); !happened(); time.Sleep(time.Millisecond) {
		if time.Now().After(limit) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

// grip is a listener on loopback that can do to its connections what a network does.
type grip struct {
	net.Listener
	// deaf makes it ignore what it reads, and rude makes it hang up on that.
	deaf, rude atomic.Bool
	// frozen is locked to hold back what it reads.
	frozen sync.RWMutex

	mu    sync.Mutex
	conns []net.Conn
}

func listen(t *testing.T) *grip {
	listener, err := wire.ListenTCP(t.Context(), "127.0.0.1:0")
	check(t, err)
	g := &grip{Listener: listener}
	t.Cleanup(func() {
		_ = listener.Close()
		g.hangUp()
	})
	return g
}

func (g *grip) Accept() (net.Conn, error) {
	conn, err := g.Listener.Accept()
	if err != nil {
		return nil, err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.conns = append(g.conns, conn)
	return grippedConn{conn, g}, nil
}

func (g *grip) hangUp() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, conn := range g.conns {
		_ = conn.Close()
	}
}

// shutDown sends a FIN, and no RST for what it has not read.
func (g *grip) shutDown() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, conn := range g.conns {
		_ = conn.(*net.TCPConn).CloseWrite()
	}
}

// reset hangs up with an RST in place of a FIN.
func (g *grip) reset() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, conn := range g.conns {
		_ = conn.(*net.TCPConn).SetLinger(0)
		_ = conn.Close()
	}
}

func (g *grip) wantConnections(t *testing.T, want int) {
	t.Helper()
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.conns) != want {
		t.Errorf("%d connections, want %d", len(g.conns), want)
	}
}

type grippedConn struct {
	net.Conn
	of *grip
}

func (c grippedConn) Read(p []byte) (int, error) {
	for {
		n, err := c.Conn.Read(p)
		c.of.frozen.RLock()
		rude, deaf := c.of.rude.Load(), c.of.deaf.Load()
		c.of.frozen.RUnlock()
		if rude {
			_ = c.Close()
		} else if err != nil || !deaf {
			return n, err
		}
		if err != nil {
			return 0, err
		}
	}
}

// kind is a way to speak.
type kind struct {
	protocol   agent.Protocol
	tls, http2 bool
}

func (k kind) String() string {
	return agent.Listeners{{Protocol: k.protocol, TLS: k.tls}}.String() + map[bool]string{true: "+h2"}[k.http2]
}

func (k kind) load(address net.Addr, reuse agent.Reuse) agent.Load {
	load := agent.Load{Protocol: k.protocol, HTTP2: k.http2, Address: address.String(), Reuse: reuse, Timeout: longEnough}
	if k.tls {
		load.TLS = &agent.TLS{Insecure: true}
	}
	return load
}

// replica is vlab's server. In UDP it has no grip.
type replica struct {
	*grip
	kind
	address net.Addr
	refuses atomic.Bool
}

func startReplica(t *testing.T, k kind) *replica {
	r := &replica{kind: k}
	serve, err := Server{"east", r.refuses.Load}.Listen(t.Context(), Sockets{
		TCP: func(context.Context, int) (net.Listener, error) {
			r.grip = listen(t)
			r.address = r.Addr()
			return r.grip, nil
		},
		UDP: func(context.Context, int) (*net.UDPConn, error) {
			conn := listenUDP(t)
			r.address = conn.LocalAddr()
			return conn, nil
		},
	}, agent.Listener{Protocol: k.protocol, TLS: k.tls}, 0)
	check(t, err)
	go func() { _ = serve() }()
	return r
}

func listenUDP(t *testing.T) *net.UDPConn {
	conn, err := wire.ListenUDP(t.Context(), "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func (r *replica) load(reuse agent.Reuse) agent.Load {
	load := r.kind.load(r.address, reuse)
	load.OwnServer = true
	return load
}

func pooledKinds() []kind {
	return []kind{
		{protocol: agent.HTTP}, {protocol: agent.H2C}, {protocol: agent.GRPC}, {protocol: agent.TCP},
		{agent.HTTPS, true, false}, {agent.HTTPS, true, true}, {agent.GRPC, true, false}, {agent.TCP, true, false},
	}
}

func streamKinds() []kind {
	return append(pooledKinds(), kind{protocol: agent.WebSocket}, kind{agent.WebSocket, true, false})
}

func datagramKinds() []kind { return []kind{{protocol: agent.UDP}, {protocol: agent.DNS}} }

func each(t *testing.T, kinds []kind, test func(*testing.T, *replica)) {
	for _, k := range kinds {
		t.Run(k.String(), func(t *testing.T) { test(t, startReplica(t, k)) })
	}
}

// caller is a client, with what it has reported.
type caller struct {
	*client.Client
	load agent.Load

	mu     sync.Mutex
	ends   []agent.Outcome
	stalls []time.Duration
}

func newCaller(t *testing.T, load agent.Load) *caller {
	speaks, err := Client(load)
	check(t, err)
	c := &caller{load: load}
	c.Client = client.New(load, speaks, func(_ time.Time, event agent.Connection) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if event.Ended != "" {
			c.ends = append(c.ends, event.Ended)
		} else {
			c.stalls = append(c.stalls, event.Stall)
		}
	})
	t.Cleanup(c.Close)
	return c
}

// shortTimeout is that of a request that cannot be answered.
const shortTimeout = 20 * time.Millisecond

func (c *caller) within(t *testing.T, limit time.Duration) agent.Request {
	ctx, cancel := context.WithTimeout(t.Context(), limit)
	defer cancel()
	return c.Request(ctx)
}

func (c *caller) want(t *testing.T, want agent.Outcome) agent.Request {
	t.Helper()
	limit := longEnough
	if want == agent.Timeout {
		limit = shortTimeout
	}
	r := c.within(t, limit)
	if (r.Status != "") != (r.Outcome == agent.BadStatus) {
		t.Errorf("%s with the status %q", r.Outcome, r.Status)
	}
	if answered := r.Outcome == agent.OK || r.Outcome == agent.BadStatus; r.Outcome != want || c.load.OwnServer && answered != (r.Node == "east") {
		t.Fatalf("%s from %q, want %s", r.Result(), r.Node, want)
	}
	return r
}
