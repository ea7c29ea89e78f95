package protocol

import (
	"bufio"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"vlab/internal/agent"
)

func TestSkipPastFindsEachOccurrenceOnce(t *testing.T) {
	text := "ENEND" + strings.Repeat("x", 4090) + "ENDEND..EN"
	for _, from := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
		found := 0
		for r := bufio.NewReader(from); skipPast(r, []byte("END")) == nil; {
			found++
		}
		if found != 3 {
			t.Errorf("found %d", found)
		}
	}
}

func TestRequestInTCPEndsWithReceive(t *testing.T) {
	for reuse, connections := range map[agent.Reuse]int{"": 3, agent.Pooled: 1, agent.Held: 1} {
		server := saying(t, "VERSION 1.6\r\n")
		load := kind{protocol: agent.TCP}.load(server.Addr(), reuse)
		load.Send, load.Receive = "version\r\n", "VERSION"
		c := newCaller(t, load)
		for range 3 {
			c.want(t, agent.OK)
		}
		server.wantConnections(t, connections)
		load.Receive = "STORED"
		newCaller(t, load).want(t, agent.Timeout)
	}
}

func TestHandshakeAloneIncludesThatOfTLS(t *testing.T) {
	mute := listen(t)
	newCaller(t, kind{protocol: agent.TCP}.load(mute.Addr(), "")).want(t, agent.OK)
	secure := kind{agent.TCP, true, false}
	newCaller(t, secure.load(mute.Addr(), "")).want(t, agent.Timeout)
	newCaller(t, secure.load(startReplica(t, secure).address, "")).want(t, agent.OK)
}

func TestRedisSucceedsOnlyWithPong(t *testing.T) {
	for line, want := range map[string]string{"+PONG": "ok", "-NOAUTH secret": "status -NOAUTH", "+OK": "status", "PONG": "status"} {
		load := kind{protocol: agent.Redis}.load(saying(t, line+"\r\n").Addr(), "")
		if got := newCaller(t, load).Request(t.Context()).Result(); got != want {
			t.Errorf("%s: %s", line, got)
		}
	}
}
