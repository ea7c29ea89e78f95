package protocol

import (
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"vlab/internal/agent"
)

func TestCloseFrameSaysWhetherAWebSocketEndsInOrder(t *testing.T) {
	for code, want := range map[websocket.StatusCode]agent.Outcome{
		1000: agent.OK, 1001: agent.OK, 1012: agent.OK, websocket.StatusNoStatusRcvd: agent.OK, 1008: agent.BadStatus, 1011: agent.BadStatus,
	} {
		accepted := make(chan *websocket.Conn, 1)
		server := webSockets(t, func(socket *websocket.Conn) {
			accepted <- socket
			<-socket.CloseRead(t.Context()).Done()
		})
		c := newCaller(t, kind{protocol: agent.WebSocket}.load(server.Addr(), agent.Held))
		c.want(t, agent.OK)
		_ = (<-accepted).Close(code, "")
		c.wantEnds(t, want)
	}
}

func TestPushedMessageIsNoPong(t *testing.T) {
	pong := make(chan struct{})
	server := webSockets(t, func(socket *websocket.Conn) {
		for range 3 {
			_ = socket.Write(t.Context(), websocket.MessageBinary, make([]byte, 1<<16))
		}
		<-pong // only a read answers pings
		<-socket.CloseRead(t.Context()).Done()
	})
	load := kind{protocol: agent.WebSocket}.load(server.Addr(), agent.Held)
	load.Headers = map[string]string{"Sec-WebSocket-Protocol": "v2, chat"}
	c := newCaller(t, load)
	for range 3 {
		c.want(t, agent.Timeout)
	}
	close(pong)
	c.want(t, agent.OK)
	c.wantEnds(t)
	server.wantConnections(t, 1)
}

func TestWebSocketSkipsMessagesWithoutReceive(t *testing.T) {
	server := webSockets(t, func(socket *websocket.Conn) {
		for _, message, err := socket.Read(t.Context()); err == nil; _, message, err = socket.Read(t.Context()) {
			_ = socket.Write(t.Context(), websocket.MessageText, []byte("news"))
			_ = socket.Write(t.Context(), websocket.MessageText, append([]byte(strings.Repeat(" ", 100_000)), message...))
		}
	})
	for _, reuse := range []agent.Reuse{"", agent.Held} {
		for receive, want := range map[string]agent.Outcome{"": agent.OK, "hello": agent.OK, "goodbye": agent.Timeout} {
			load := kind{protocol: agent.WebSocket}.load(server.Addr(), reuse)
			load.Send, load.Receive = "hello", receive
			c := newCaller(t, load)
			c.want(t, want)
			c.want(t, want)
		}
	}
}

func TestRefusedUpgradeIsAStatusAndNoBreak(t *testing.T) {
	server := web(t, nil, func(w http.ResponseWriter, r *http.Request) {
		if r.RequestURI == "/feed?a=1" && r.Host == "shop" && r.Header.Get("Token") == "t" {
			http.Redirect(w, r, "/", http.StatusFound)
		}
	})
	load := kind{protocol: agent.WebSocket}.load(server.Addr(), agent.Held)
	load.Path, load.Headers = "/feed?a=1", map[string]string{"host": "shop", "token": "t"}
	c := newCaller(t, load)
	if got := c.want(t, agent.BadStatus).Status; got != "302" {
		t.Errorf("the status is %s", got)
	}
	c.wantEnds(t)
}
