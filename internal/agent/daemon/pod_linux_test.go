package daemon

import (
	"bufio"
	"context"
	"io"
	"net"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"vlab/internal/agent"
)

// inPod is a client in a pod behind its relay, with the ends of both.
type inPod struct {
	process
	socket           string
	stop             context.CancelFunc
	relayed, stopped chan error
}

func startInPod(t *testing.T) inPod {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	p := inPod{socket: filepath.Join(t.TempDir(), "s"), stop: stop, relayed: make(chan error, 1), stopped: make(chan error, 1)}
	go func() { p.stopped <- obeyInPod(ctx, p.socket, new(fakeNode)) }()
	conn, err := p.dial(t)
	for deadline := time.Now().Add(time.Minute); err != nil && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		conn, err = p.dial(t)
	}
	check(t, err)
	calls, in := io.Pipe()
	out, messages := io.Pipe()
	p.process = process{in: in, out: out, lines: bufio.NewScanner(out)}
	t.Cleanup(func() { _, _ = in.Close(), out.Close() })
	go func() { p.relayed <- relay(t.Context(), conn, calls, messages) }()
	return p
}

func (p inPod) dial(t *testing.T) (net.Conn, error) {
	return new(net.Dialer).DialContext(t.Context(), "unix", p.socket)
}

func TestClientInAPodEndsWithItsCaller(t *testing.T) {
	server, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	check(t, err)
	defer server.Close()
	p := startInPod(t)
	p.call(t, agent.Call{Load: &agent.Load{Protocol: agent.TCP, Address: server.Addr().String(), OwnServer: true, Reuse: agent.Pooled, Every: time.Hour, Timeout: time.Second}})
	p.message(t)
	kept, err := server.Accept()
	check(t, err)
	defer kept.Close()
	_, err = io.WriteString(kept, "ok east\n")
	check(t, err)
	if request := p.message(t).Request; request == nil || request.Outcome != agent.OK && request.Outcome != agent.Timeout {
		t.Fatalf("the client reported %+v", request)
	}

	check(t, p.in.Close())
	check(t, <-p.relayed)
	// A client gives up its pool only when it stops for good.
	_, _ = io.Copy(io.Discard, kept)
	if _, err := p.dial(t); err == nil {
		t.Error("the pod takes a second caller")
	}
	select {
	case err := <-p.stopped:
		t.Fatalf("the pod's program ended, and the kubelet would start it again: %v", err)
	default:
	}
	p.stop()
	check(t, <-p.stopped)
}

func TestRelayReportsAPodThatStops(t *testing.T) {
	p := startInPod(t)
	p.call(t, agent.Call{ID: 7})
	if reply := p.message(t).Reply; reply == nil || reply.ID != 7 {
		t.Fatalf("the reply is %+v", reply)
	}
	p.stop()
	if err := <-p.relayed; err == nil || !strings.Contains(err.Error(), "container has stopped") {
		t.Errorf("the relay ended with %v", err)
	}
}
