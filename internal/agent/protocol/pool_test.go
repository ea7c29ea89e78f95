package protocol

import (
	"encoding/binary"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/net/http2"

	"vlab/internal/agent"
	"vlab/internal/agent/wire"
)

func TestOutcomesOnNewConnections(t *testing.T) {
	each(t, streamKinds(), func(t *testing.T, r *replica) {
		p := newCaller(t, r.load(""))
		p.want(t, agent.OK)
		r.refuses.Store(true)
		p.want(t, agent.BadStatus)
		r.wantConnections(t, 2)
		r.deaf.Store(true)
		p.want(t, agent.Timeout)
		r.rude.Store(true)
		p.want(t, agent.Reset)
		_ = r.Close()
		p.want(t, agent.Refused)
	})
}

func TestPoolKeepsAConnectionThatAnswers(t *testing.T) {
	each(t, pooledKinds(), func(t *testing.T, r *replica) {
		p := newCaller(t, r.load(agent.Pooled))
		p.want(t, agent.OK)
		r.refuses.Store(true)
		p.want(t, agent.BadStatus)
		r.refuses.Store(false)
		p.want(t, agent.OK)
		r.wantConnections(t, 1)
	})
}

func TestTimeoutEndsAConnectionUnlessItIsShared(t *testing.T) {
	each(t, pooledKinds(), func(t *testing.T, r *replica) {
		p := newCaller(t, r.load(agent.Pooled))
		p.want(t, agent.OK)
		r.deaf.Store(true)
		p.want(t, agent.Timeout)
		if inHTTP2(p.load) {
			p.want(t, agent.Timeout)
			r.wantConnections(t, 1)
			return
		}
		r.deaf.Store(false)
		p.want(t, agent.OK)
		r.wantConnections(t, 2)
	})
}

func TestBrokenRequestIsNotSentAgain(t *testing.T) {
	for _, protocol := range []agent.Protocol{agent.HTTP, agent.TCP} {
		r := startReplica(t, kind{protocol: protocol})
		p := newCaller(t, r.load(agent.Pooled))
		p.want(t, agent.OK)
		r.rude.Store(true)
		p.want(t, agent.Reset)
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
		newCaller(t, agent.Load{Protocol: protocol, Address: listener.Addr().String(), Timeout: time.Minute}).want(t, agent.OtherError)
		if n := streams.Load(); n != 1 {
			t.Errorf("%s: sent %d times", protocol, n)
		}
		check(t, listener.Close())
	}
}

func TestH2CLeavesAConnectionWhoseStreamsAllTimedOut(t *testing.T) {
	r := startReplica(t, kind{protocol: agent.H2C})
	p := newCaller(t, r.load(agent.Pooled))
	p.want(t, agent.OK)
	r.deaf.Store(true)
	await(t, "another connection", func() bool {
		p.within(t, time.Millisecond)
		r.mu.Lock()
		defer r.mu.Unlock()
		return len(r.conns) > 1
	})
}

func TestPoolSkipsAConnectionThatTheServerClosed(t *testing.T) {
	each(t, []kind{{protocol: agent.TCP}, {agent.TCP, true, false}}, func(t *testing.T, r *replica) {
		speaks, err := Client(r.load(agent.Pooled))
		check(t, err)
		conn, err := speaks.Open(t.Context(), wire.NewDialer(r.load(agent.Pooled)).Wire())
		check(t, err)
		defer conn.Close()
		_, err = conn.Ask(t.Context())
		check(t, err)
		r.hangUp()
		await(t, "the connection to be unfit", func() bool { return !conn.Reserve() })
	})
}

func TestLostPingEndsAPooledConnection(t *testing.T) {
	t.Parallel()
	r := startReplica(t, kind{protocol: agent.H2C})
	load := r.load(agent.Pooled)
	load.KeepAlive, load.Timeout = agent.KeepAlive{HTTP2: 200 * time.Millisecond, HTTP2Timeout: time.Second}, time.Hour
	p := newCaller(t, load)
	p.want(t, agent.OK)
	r.deaf.Store(true)
	if got := p.Request(t.Context()).Outcome; got != agent.Timeout {
		t.Errorf("the request on it ended with %s", got)
	}
	r.deaf.Store(false)
	p.want(t, agent.OK)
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
			Protocol: agent.HTTPS, Address: server.Listener.Addr().String(), Timeout: time.Minute, TLS: &trust,
			Path: "/readyz?verbose", Headers: map[string]string{"token": "t", "host": "shop"}, Status: http.StatusNoContent,
		}
		if got := newCaller(t, load).Request(t.Context()).Outcome; got != want {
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
	each(t, pooledKinds(), func(t *testing.T, r *replica) {
		var (
			lookups atomic.Int32
			mute    atomic.Bool
		)
		load := r.load("")
		_, port, _ := net.SplitHostPort(load.Address)
		load.Address, load.DNS = "workload.test:"+port, nameServer(t, &lookups, &mute)
		fresh := newCaller(t, load)
		load.Reuse = agent.Pooled
		pooled := newCaller(t, load)
		for _, p := range []*caller{fresh, fresh, pooled, pooled} {
			p.want(t, agent.OK)
		}
		if n := lookups.Load(); n != 3 {
			t.Errorf("%d lookups for 3 connections", n)
		}
		mute.Store(true)
		fresh.want(t, agent.Timeout)
		pooled.want(t, agent.OK)
	})
}
