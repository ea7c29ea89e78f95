package daemon

import (
	"context"
	"encoding/binary"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/net/http2"

	"vlab/internal/agent"
)

// replica is vlab's server on loopback, with a grip on its connections.
type replica struct {
	net.Listener
	control *control
	// deaf makes it ignore what it reads, and rude makes it hang up on that.
	deaf, rude atomic.Bool

	mu    sync.Mutex
	conns []net.Conn
}

func startReplica(t *testing.T, protocol agent.Protocol) *replica {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	r := &replica{Listener: listener, control: new(control)}
	go func() { _ = protocols()[protocol].serve(&server{node: "east", control: r.control}, r) }()
	t.Cleanup(func() {
		_ = listener.Close()
		r.hangUp()
	})
	return r
}

func (r *replica) Accept() (net.Conn, error) {
	conn, err := r.Listener.Accept()
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.conns = append(r.conns, conn)
	return replicaConn{conn, r}, nil
}

func (r *replica) hangUp() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, conn := range r.conns {
		_ = conn.Close()
	}
}

// reset hangs up with an RST in place of a FIN.
func (r *replica) reset() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, conn := range r.conns {
		_ = conn.(*net.TCPConn).SetLinger(0)
		_ = conn.Close()
	}
}

func (r *replica) wantConnections(t *testing.T, want int) {
	t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.conns) != want {
		t.Errorf("%d connections, want %d", len(r.conns), want)
	}
}

type replicaConn struct {
	net.Conn
	of *replica
}

func (c replicaConn) Read(p []byte) (int, error) {
	for {
		n, err := c.Conn.Read(p)
		if c.of.rude.Load() {
			_ = c.Close()
		} else if err != nil || !c.of.deaf.Load() {
			return n, err
		}
		if err != nil {
			return 0, err
		}
	}
}

func (r *replica) load(protocol agent.Protocol, pooled bool) agent.Load {
	return agent.Load{Protocol: protocol, Address: r.Addr().String(), Reuse: map[bool]agent.Reuse{true: agent.Pooled}[pooled], Every: time.Millisecond, Timeout: time.Minute}
}

func wantOutcome(t *testing.T, p *pool, want agent.Outcome) {
	t.Helper()
	limit := time.Minute
	if want == agent.Timeout {
		limit = 50 * time.Millisecond
	}
	ctx, cancel := context.WithTimeout(t.Context(), limit)
	defer cancel()
	r := p.request(ctx)
	got, node := r.Outcome, r.Node
	if (r.Status != "") != (got == agent.BadStatus) {
		t.Errorf("%s with the status %q", got, r.Status)
	}
	if answered := got == agent.OK || got == agent.BadStatus; got != want || answered != (node == "east") {
		t.Fatalf("%s from %q, want %s", got, node, want)
	}
}

func eachProtocol(t *testing.T, test func(*testing.T, agent.Protocol, *replica)) {
	for _, protocol := range []agent.Protocol{agent.HTTP, agent.H2C, agent.GRPC, agent.TCP} {
		t.Run(string(protocol), func(t *testing.T) { test(t, protocol, startReplica(t, protocol)) })
	}
}

func TestOutcomesOnNewConnections(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol agent.Protocol, r *replica) {
		p := newPool(r.load(protocol, false))
		wantOutcome(t, p, agent.OK)
		r.control.refusesUntil.Store(new(time.Now().Add(time.Hour)))
		wantOutcome(t, p, agent.BadStatus)
		r.wantConnections(t, 2)
		r.deaf.Store(true)
		wantOutcome(t, p, agent.Timeout)
		r.rude.Store(true)
		wantOutcome(t, p, agent.Reset)
		_ = r.Close()
		wantOutcome(t, p, agent.Refused)
	})
}

func TestPoolKeepsAConnectionThatAnswers(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol agent.Protocol, r *replica) {
		p := newPool(r.load(protocol, true))
		wantOutcome(t, p, agent.OK)
		r.control.refusesUntil.Store(new(time.Now().Add(time.Hour)))
		wantOutcome(t, p, agent.BadStatus)
		r.control.refusesUntil.Store(nil)
		wantOutcome(t, p, agent.OK)
		r.wantConnections(t, 1)
	})
}

func TestTimeoutEndsAConnectionUnlessItIsShared(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol agent.Protocol, r *replica) {
		p := newPool(r.load(protocol, true))
		wantOutcome(t, p, agent.OK)
		r.deaf.Store(true)
		wantOutcome(t, p, agent.Timeout)
		if p.shared {
			wantOutcome(t, p, agent.Timeout)
			r.wantConnections(t, 1)
			return
		}
		r.deaf.Store(false)
		wantOutcome(t, p, agent.OK)
		r.wantConnections(t, 2)
	})
}

func TestBrokenRequestIsNotSentAgain(t *testing.T) {
	for _, protocol := range []agent.Protocol{agent.HTTP, agent.TCP} {
		r := startReplica(t, protocol)
		p := newPool(r.load(protocol, true))
		wantOutcome(t, p, agent.OK)
		r.rude.Store(true)
		wantOutcome(t, p, agent.Reset)
		r.wantConnections(t, 1)
	}
}

// Clients of HTTP/2 commonly repeat a request whose stream the server refuses.
func TestRefusedStreamIsNotSentAgain(t *testing.T) {
	for _, protocol := range []agent.Protocol{agent.H2C, agent.GRPC} {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		check(t, err)
		var streams atomic.Int32
		go func() {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			defer conn.Close()
			_, _ = io.CopyN(io.Discard, conn, int64(len(http2.ClientPreface)))
			frames := http2.NewFramer(conn, conn)
			_ = frames.WriteSettings()
			for frame, err := frames.ReadFrame(); err == nil; frame, err = frames.ReadFrame() {
				// Only a request that is whole has been sent.
				if header := frame.Header(); header.StreamID != 0 && header.Flags.Has(http2.FlagDataEndStream) {
					streams.Add(1)
					_ = frames.WriteRSTStream(header.StreamID, http2.ErrCodeRefusedStream)
				}
			}
		}()
		wantOutcome(t, newPool(agent.Load{Protocol: protocol, Address: listener.Addr().String(), Timeout: time.Minute}), agent.OtherError)
		if n := streams.Load(); n != 1 {
			t.Errorf("%s: sent %d times", protocol, n)
		}
		check(t, listener.Close())
	}
}

func TestH2CLeavesAConnectionWhoseStreamsAllTimedOut(t *testing.T) {
	r := startReplica(t, agent.H2C)
	p := newPool(r.load(agent.H2C, true))
	wantOutcome(t, p, agent.OK)
	first := p.kept[0]
	r.deaf.Store(true)
	for range 5000 {
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		p.request(ctx)
		if cancel(); !slices.Contains(p.kept, first) {
			return
		}
	}
	t.Error("it is still in use")
}

func TestPoolSkipsAConnectionThatTheServerClosed(t *testing.T) {
	r := startReplica(t, agent.TCP)
	p := newPool(r.load(agent.TCP, true))
	wantOutcome(t, p, agent.OK)
	r.hangUp()
	// This returns when the close has arrived, and leaves it to be seen again.
	_, _ = p.kept[0].(*tcpConnection).conn.Read(make([]byte, 1))
	wantOutcome(t, p, agent.OK)
	r.wantConnections(t, 2)
}

func TestHTTPSVerifiesTheServer(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.RequestURI == "/readyz?verbose" && r.Header.Get("Token") == "t" && r.Host == "shop" {
			w.WriteHeader(http.StatusNoContent)
		}
	}))
	defer server.Close()
	ca := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	for trust, want := range map[agent.TLS]agent.Outcome{
		{CA: ca, ServerName: "example.com"}: agent.OK, {CA: ca, ServerName: "kubernetes"}: agent.OtherError, {ServerName: "example.com"}: agent.OtherError,
	} {
		load := agent.Load{
			Protocol: agent.HTTP, Address: server.Listener.Addr().String(), Timeout: time.Minute, TLS: &trust,
			Path: "/readyz?verbose", Headers: map[string]string{"token": "t", "host": "shop"}, Status: http.StatusNoContent,
		}
		if got := newPool(load).request(t.Context()).Outcome; got != want {
			t.Errorf("as %s: %s, want %s", trust.ServerName, got, want)
		}
	}
}

// nameServer says that every name is 127.0.0.1, while it is not mute.
func nameServer(t *testing.T, lookups *atomic.Int32, mute *atomic.Bool) string {
	conn, err := new(net.ListenConfig).ListenPacket(t.Context(), "udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	go func() {
		for query := make([]byte, 512); ; {
			_, from, err := conn.ReadFrom(query)
			if err != nil {
				return
			}
			if lookups.Add(1); mute.Load() {
				continue
			}
			const header, typeAndClass = 12, 4
			question := query[header : header+slices.Index(query[header:], 0)+1+typeAndClass]
			record := binary.BigEndian.AppendUint32([]byte{0xc0, header, 0, 1, 0, 1}, 3600)
			_, _ = conn.WriteTo(slices.Concat(query[:2], []byte{0x81, 0x80, 0, 1, 0, 1, 0, 0, 0, 0}, question, record, []byte{0, 4, 127, 0, 0, 1}), from)
		}
	}()
	return conn.LocalAddr().String()
}

func TestEachNewConnectionHasItsOwnLookup(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol agent.Protocol, r *replica) {
		var (
			lookups atomic.Int32
			mute    atomic.Bool
		)
		load := r.load(protocol, false)
		_, port, _ := net.SplitHostPort(load.Address)
		load.Address, load.DNS = "workload.test:"+port, nameServer(t, &lookups, &mute)
		fresh := newPool(load)
		load.Reuse = agent.Pooled
		pooled := newPool(load)
		for _, p := range []*pool{fresh, fresh, pooled, pooled} {
			wantOutcome(t, p, agent.OK)
		}
		if n := lookups.Load(); n != 3 {
			t.Errorf("%d lookups for 3 connections", n)
		}
		mute.Store(true)
		wantOutcome(t, fresh, agent.Timeout)
		wantOutcome(t, pooled, agent.OK)
	})
}
