package protocol

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/net/http2"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	grpchealth "google.golang.org/grpc/health"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"

	"vlab/internal/agent"
	"vlab/internal/agent/wire"
)

// wantEnds waits for as many ends as are given.
func (c *caller) wantEnds(t *testing.T, want ...agent.Outcome) {
	t.Helper()
	var got []agent.Outcome
	await(t, "the end of a connection", func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		got = slices.Clone(c.ends)
		return len(got) >= len(want)
	})
	if !slices.Equal(got, want) {
		t.Fatalf("connections ended with %v, want %v", got, want)
	}
}

func (c *caller) longestStall() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Max(append(c.stalls, 0))
}

// forget has the next stall be the longest.
func (c *caller) forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stalls = nil
}

func TestOwnServerNamesItsNodeAndRefuses(t *testing.T) {
	each(t, append(streamKinds(), datagramKinds()...), func(t *testing.T, r *replica) {
		for _, reuse := range []agent.Reuse{"", agent.Held} {
			c := newCaller(t, r.load(reuse))
			for _, refuses := range []bool{true, false, true, false} {
				r.refuses.Store(refuses)
				c.want(t, map[bool]agent.Outcome{true: agent.BadStatus, false: agent.OK}[refuses])
			}
			c.wantEnds(t)
		}
		if r.grip != nil {
			r.wantConnections(t, 4+1)
		}
	})
}

func TestHeldConnectionOutlastsTimeouts(t *testing.T) {
	each(t, streamKinds(), func(t *testing.T, r *replica) {
		c := newCaller(t, r.load(agent.Held))
		c.want(t, agent.OK)
		c.forget()
		r.frozen.Lock()
		for range 3 {
			c.want(t, agent.Timeout)
		}
		r.frozen.Unlock()
		await(t, "a late answer to end the stall", func() bool { return c.longestStall() >= 2*shortTimeout })
		c.want(t, agent.OK)
		c.wantEnds(t)
		r.wantConnections(t, 1)
	})
}

func TestResetOfAnIdleConnectionIsReportedOnce(t *testing.T) {
	each(t, streamKinds(), func(t *testing.T, r *replica) {
		c := newCaller(t, r.load(agent.Held))
		c.want(t, agent.OK)
		r.reset()
		c.wantEnds(t, agent.Reset)
		c.want(t, agent.OK)
		c.wantEnds(t, agent.Reset)
		r.wantConnections(t, 2)
	})
}

func TestFINIsOrderlyOnlyWhereTheProtocolHasNoOtherGoodbye(t *testing.T) {
	each(t, streamKinds(), func(t *testing.T, r *replica) {
		c := newCaller(t, r.load(agent.Held))
		c.want(t, agent.OK)
		r.shutDown()
		if inHTTP2(c.load) || r.protocol == agent.WebSocket {
			c.wantEnds(t, agent.Reset)
		} else {
			c.wantEnds(t, agent.OK)
		}
		c.want(t, agent.OK)
	})
}

func TestFINBreaksAConnectionThatOwesAnAnswer(t *testing.T) {
	each(t, streamKinds(), func(t *testing.T, r *replica) {
		c := newCaller(t, r.load(agent.Held))
		c.want(t, agent.OK)
		r.deaf.Store(true)
		for range 3 {
			c.want(t, agent.Timeout)
		}
		r.shutDown()
		c.wantEnds(t, agent.Reset)
		c.forget()
		r.deaf.Store(false)
		c.want(t, agent.OK)
		if stall := c.longestStall(); stall < 2*shortTimeout {
			t.Errorf("the stall is %s: it did not run on through the new connection", stall)
		}
	})
}

func TestFailedDialIsNoBrokenConnection(t *testing.T) {
	each(t, streamKinds(), func(t *testing.T, r *replica) {
		check(t, r.Close())
		c := newCaller(t, r.load(agent.Held))
		c.want(t, agent.Refused)
		c.want(t, agent.Refused)
		c.wantEnds(t)
	})
}

func TestReconnectIsNoBreak(t *testing.T) {
	each(t, streamKinds(), func(t *testing.T, r *replica) {
		c := newCaller(t, r.load(agent.Held))
		c.want(t, agent.OK)
		c.Reconnect()
		c.want(t, agent.OK)
		r.wantConnections(t, 2)
		r.reset()
		c.wantEnds(t, agent.Reset)
		c.want(t, agent.OK)
		c.wantEnds(t, agent.Reset)
	})
}

func TestLateAnswerIsNotCreditedToALaterRequest(t *testing.T) {
	for name, format := range map[agent.Protocol]string{agent.Redis: "-%s\r\n", agent.HTTP: "HTTP/1.1 %s X\r\nContent-Length: 0\r\n\r\n"} {
		late, timely := "LATE", "TIMELY"
		if name == agent.HTTP {
			late, timely = "500", "404"
		}
		var word atomic.Pointer[string]
		arrived, release := make(chan struct{}, 2), make(chan struct{}, 2)
		server := scripted(t, func(conn net.Conn) {
			for lines := bufio.NewScanner(conn); lines.Scan(); {
				if line := lines.Text(); line == "PING" || line == "" {
					status := *word.Load()
					arrived <- struct{}{}
					<-release
					fmt.Fprintf(conn, format, status)
				}
			}
		})
		c := newCaller(t, kind{protocol: name}.load(server.Addr(), agent.Held))
		word.Store(&late)
		ctx, giveUp := context.WithCancel(t.Context())
		go func() {
			<-arrived
			giveUp()
		}()
		c.Request(ctx)
		word.Store(&timely)
		time.AfterFunc(shortTimeout, func() { close(release) })
		if got := c.want(t, agent.BadStatus).Status; !strings.HasSuffix(got, timely) {
			t.Errorf("%s: the second request got %s", name, got)
		}
		server.wantConnections(t, 1)
	}
}

// Requests are large here, so that few fill the buffers of both ends.
func TestFullSocketNeitherBlocksNorPilesUp(t *testing.T) {
	big := strings.Repeat("#", 1<<15)
	each(t, []kind{{protocol: agent.TCP}, {agent.TCP, true, false}, {protocol: agent.WebSocket}, {protocol: agent.GRPC}}, func(t *testing.T, r *replica) {
		load := r.kind.load(r.address, agent.Held)
		load.Headers = map[string]string{"padding": big[:1<<14]}
		if r.protocol != agent.GRPC {
			load.Send, load.Receive = big[:1<<15-1]+"\n", serving
		}
		c := newCaller(t, load)
		c.want(t, agent.OK)
		r.frozen.Lock()
		flood := func() {
			var requests sync.WaitGroup
			for i := range 1000 {
				if requests.Go(func() { c.within(t, shortTimeout) }); i%100 == 99 {
					requests.Wait()
				}
			}
		}
		var before, after runtime.MemStats
		flood()
		runtime.GC()
		runtime.ReadMemStats(&before)
		flood()
		runtime.GC()
		runtime.ReadMemStats(&after)
		r.frozen.Unlock()
		if grown := int64(after.HeapAlloc) - int64(before.HeapAlloc); grown > 8<<20 {
			t.Errorf("1000 requests took %d bytes", grown)
		}
		c.want(t, agent.OK)
		c.wantEnds(t)
		r.wantConnections(t, 1)
	})
}

// crowd makes requests side by side, none of which may fail.
func (c *caller) crowd(t *testing.T, each int) {
	var requests sync.WaitGroup
	for range 4 {
		requests.Go(func() {
			for range each {
				if r := c.Request(t.Context()); r.Outcome != agent.OK {
					t.Errorf("a request ended with %s", r.Result())
				}
			}
		})
	}
	requests.Wait()
}

func (c *caller) wantOnlyOrderlyEnds(t *testing.T) {
	t.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.ends) == 0 || slices.ContainsFunc(c.ends, func(o agent.Outcome) bool { return o != agent.OK }) {
		t.Errorf("connections ended with %v", c.ends)
	}
}

// Like nginx after keepalive_requests. In HTTP/2, net/http's server makes a GOAWAY of the header.
func TestServerThatClosesInOrderCostsNoRequest(t *testing.T) {
	for _, k := range []kind{{protocol: agent.HTTP}, {protocol: agent.H2C}, {agent.HTTPS, true, false}, {agent.HTTPS, true, true}} {
		t.Run(k.String(), func(t *testing.T) {
			var secure *tls.Config
			if k.tls {
				secure = selfSigned(t, wire.HTTP2, wire.HTTP1)
			}
			var served atomic.Int32
			server := web(t, secure, func(w http.ResponseWriter, _ *http.Request) {
				if served.Add(1)%20 == 0 {
					w.Header().Set("Connection", "close")
				}
			}, withH2C)
			c := newCaller(t, k.load(server.Addr(), agent.Held))
			c.crowd(t, 100)
			c.wantOnlyOrderlyEnds(t)
			if n := served.Load(); n != 400 {
				t.Errorf("the server saw %d of 400 requests", n)
			}
		})
	}
}

// framed is a server in HTTP/2 that has a function answer each request.
func framed(t *testing.T, answer func(conn net.Conn, frames *http2.Framer, stream uint32)) *grip {
	return scripted(t, func(conn net.Conn) {
		_, _ = io.CopyN(io.Discard, conn, int64(len(http2.ClientPreface)))
		frames := http2.NewFramer(conn, conn)
		_ = frames.WriteSettings()
		for frame, err := frames.ReadFrame(); err == nil; frame, err = frames.ReadFrame() {
			if frame.Header().Type == http2.FrameHeaders {
				answer(conn, frames, frame.Header().StreamID)
			}
		}
	})
}

func answer200(frames *http2.Framer, stream uint32) {
	const status200 = 0x88 // in HPACK's static table
	_ = frames.WriteHeaders(http2.HeadersFrameParam{StreamID: stream, BlockFragment: []byte{status200}, EndHeaders: true, EndStream: true})
}

func TestGOAWAY(t *testing.T) {
	const second = 3
	for name, c := range map[string]struct {
		last         uint32
		code         http2.ErrCode
		answers      bool
		request, end agent.Outcome
	}{
		"with the stream answered":     {second, http2.ErrCodeNo, true, agent.OK, agent.OK},
		"with the stream not accepted": {second - 2, http2.ErrCodeNo, false, agent.OK, agent.OK},
		"with the stream lost":         {second, http2.ErrCodeNo, false, agent.Reset, agent.Reset},
		"with an error":                {second, http2.ErrCodeEnhanceYourCalm, true, agent.OK, agent.BadStatus},
	} {
		t.Run(name, func(t *testing.T) {
			server := framed(t, func(conn net.Conn, frames *http2.Framer, stream uint32) {
				if stream == second {
					_ = frames.WriteGoAway(c.last, c.code, []byte("bye"))
					defer func() { _ = conn.(grippedConn).Conn.(*net.TCPConn).CloseWrite() }()
				}
				if stream != second || c.answers {
					answer200(frames, stream)
				}
			})
			client := newCaller(t, kind{protocol: agent.H2C}.load(server.Addr(), agent.Held))
			client.want(t, agent.OK)
			client.want(t, c.request)
			client.wantEnds(t, c.end)
		})
	}
}

// A proxy whose backend is gone lets streams hang, and answers new ones when it has another.
func TestHungStreamsDoNotUseUpAHeldConnection(t *testing.T) {
	var hangs atomic.Bool
	server := web(t, nil, func(_ http.ResponseWriter, r *http.Request) {
		if hangs.Load() {
			<-r.Context().Done()
		}
	}, withH2C, func(s *http.Server) { s.HTTP2 = &http.HTTP2Config{MaxConcurrentStreams: 32} })
	c := newCaller(t, kind{protocol: agent.H2C}.load(server.Addr(), agent.Held))
	c.want(t, agent.OK)
	hangs.Store(true)
	for range 100 {
		c.within(t, time.Millisecond)
	}
	hangs.Store(false)
	c.want(t, agent.OK)
	c.wantEnds(t)
	server.wantConnections(t, 1)
}

func TestMoreTimeoutsThanStreamsOpenNoOtherConnection(t *testing.T) {
	each(t, []kind{{protocol: agent.H2C}, {protocol: agent.GRPC}}, func(t *testing.T, r *replica) {
		c := newCaller(t, r.load(agent.Held))
		c.want(t, agent.OK)
		r.deaf.Store(true)
		for range 400 {
			c.within(t, time.Millisecond)
		}
		c.wantEnds(t)
		r.wantConnections(t, 1)
	})
}

func TestLostPingBreaksAnIdleConnection(t *testing.T) {
	kinds := []kind{{protocol: agent.H2C}, {agent.HTTPS, true, true}}
	if !testing.Short() {
		kinds = append(kinds, kind{protocol: agent.GRPC}) // it pings after 10 s
	}
	t.Parallel()
	each(t, kinds, func(t *testing.T, r *replica) {
		t.Parallel()
		load := r.load(agent.Held)
		load.KeepAlive = agent.KeepAlive{HTTP2: 200 * time.Millisecond, HTTP2Timeout: time.Second}
		c := newCaller(t, load)
		c.want(t, agent.OK)
		r.deaf.Store(true)
		c.wantEnds(t, agent.Timeout)
	})
}

// endingWatch is a health service whose Watch streams end as the test says.
type endingWatch struct {
	healthServer
	end chan error
}

func (e endingWatch) Watch(_ *health.HealthCheckRequest, stream health.Health_WatchServer) error {
	_ = stream.Send(&health.HealthCheckResponse{})
	select {
	case err := <-e.end:
		return err
	case <-stream.Context().Done():
		return nil
	}
}

func TestOnlyTheStatusOKEndsAWatchInOrder(t *testing.T) {
	service := endingWatch{healthServer{Server: Server{Refuses: new(atomic.Bool).Load}}, make(chan error)}
	server, _ := rpc(t, service)
	c := newCaller(t, kind{protocol: agent.GRPC}.load(server.Addr(), agent.Held))
	c.want(t, agent.OK)
	service.end <- nil
	c.wantEnds(t, agent.OK)
	c.want(t, agent.OK)
	service.end <- status.Error(codes.Unavailable, "going")
	c.wantEnds(t, agent.OK, agent.BadStatus)
	server.wantConnections(t, 2)
}

func TestWatchOutlivesAGOAWAYAndCallsMoveOn(t *testing.T) {
	server, running := rpc(t, grpchealth.NewServer(), grpc.KeepaliveParams(keepalive.ServerParameters{MaxConnectionAge: 300 * time.Millisecond}))
	c := newCaller(t, kind{protocol: agent.GRPC}.load(server.Addr(), agent.Held))
	await(t, "a third connection", func() bool {
		c.crowd(t, 10)
		server.mu.Lock()
		defer server.mu.Unlock()
		return len(server.conns) >= 3
	})
	c.wantEnds(t)
	running.Stop()
	await(t, "each stream to break", func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		return len(c.ends) >= 3 && !slices.Contains(c.ends, agent.OK)
	})
}
