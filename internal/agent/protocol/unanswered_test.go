package protocol

import (
	"bufio"
	"io"
	"net"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"

	"vlab/internal/agent"
)

func TestAWrongAnswerCostsItsOwnRequestAndNoOther(t *testing.T) {
	// The second and the third request get an error.
	answers := func() func() string {
		var n atomic.Int64
		return func() string {
			if i := n.Add(1); i == 2 || i == 3 {
				return "no backend\n"
			}
			return "done\n"
		}
	}
	line, message := answers(), answers()
	for name, server := range map[agent.Protocol]*grip{
		agent.TCP: scripted(t, func(conn net.Conn) {
			for lines := bufio.NewScanner(conn); lines.Scan(); {
				_, _ = io.WriteString(conn, line())
			}
		}),
		agent.WebSocket: webSockets(t, func(socket *websocket.Conn) {
			for _, _, err := socket.Read(t.Context()); err == nil; _, _, err = socket.Read(t.Context()) {
				_ = socket.Write(t.Context(), websocket.MessageText, []byte(message()))
			}
		}),
	} {
		t.Run(string(name), func(t *testing.T) {
			load := kind{protocol: name}.load(server.Addr(), agent.Held)
			load.Send, load.Receive = "get\n", "done"
			c := newCaller(t, load)
			for _, want := range []agent.Outcome{agent.OK, agent.Timeout, agent.Timeout, agent.OK, agent.OK} {
				c.want(t, want)
			}
			server.wantConnections(t, 1)
			if name == agent.TCP {
				server.shutDown()
				c.wantEnds(t, agent.OK)
			}
		})
	}
}
