package protocol

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"syscall"
	"testing"
	"time"

	"vlab/internal/agent"
	"vlab/internal/agent/wire"
)

func TestDialTakesPortsInTurnAndShunsOneInUse(t *testing.T) {
	server, err := new(net.ListenConfig).Listen(t.Context(), "tcp4", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	load := agent.Load{Protocol: agent.TCP, Address: server.Addr().String(), Ports: agent.SharePorts(7, 19000/2)}
	var got []int
	for range 3 {
		conn, err := wire.NewDialer(load).Wire().Dial(t.Context(), "")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
		got = append(got, conn.LocalAddr().(*net.TCPAddr).Port)
	}
	if got[0] != 11014 || got[1] != 11015 || got[2] == 11014 {
		t.Errorf("the ports are %v", got)
	}
	if latest := load.Ports.Latest(); !slices.Contains(latest, got[2]) {
		t.Errorf("the latest ports are %v, without %d", latest, got[2])
	}
}

// A FIN in answer to the server's own would leave that in TIME_WAIT.
func TestClientResetsAConnectionThatTheServerClosed(t *testing.T) {
	for _, pooled := range []bool{false, true} {
		server, err := new(net.ListenConfig).Listen(t.Context(), "tcp4", "127.0.0.1:0")
		check(t, err)
		outcome := make(chan agent.Outcome)
		go func() {
			load := agent.Load{Protocol: agent.HTTP, Address: server.Addr().String(), Reuse: map[bool]agent.Reuse{true: agent.Pooled}[pooled], Timeout: time.Minute}
			outcome <- newCaller(t, load).Request(t.Context()).Outcome
		}()
		conn, err := server.Accept()
		check(t, err)
		check(t, conn.SetDeadline(time.Now().Add(time.Minute)))
		_, err = http.ReadRequest(bufio.NewReader(conn))
		check(t, err)
		// Without a length, the client must wait for the FIN to know that the answer is whole.
		_, err = io.WriteString(conn, "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n")
		check(t, errors.Join(err, conn.(*net.TCPConn).CloseWrite()))
		if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, syscall.ECONNRESET) {
			t.Errorf("pooled %t: the server read %v, want a reset", pooled, err)
		}
		if got := <-outcome; got != agent.OK {
			t.Errorf("pooled %t: the outcome is %s", pooled, got)
		}
		check(t, errors.Join(conn.Close(), server.Close()))
	}
}

func TestDialSkipsAPortWhoseHandshakeFailed(t *testing.T) {
	r := startReplica(t, kind{protocol: agent.TCP})
	check(t, r.Close())
	load := r.load("")
	load.Ports = agent.SharePorts(9, 19000/2)
	newCaller(t, load).want(t, agent.Refused)
	if first, second := load.Ports.Next(), load.Ports.Next(); first != 11019 || second != 11019 {
		t.Errorf("after a failure on 11018, the ports are %d and %d", first, second)
	}
}
