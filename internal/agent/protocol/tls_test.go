package protocol

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"vlab/internal/agent"
	"vlab/internal/agent/wire"
)

func TestHTTP2IsNeverGivenUpSilently(t *testing.T) {
	for _, alpn := range [][]string{nil, {wire.HTTP1}} {
		server := web(t, selfSigned(t, alpn...), withStatus(http.StatusOK), withH2C)
		for _, reuse := range []agent.Reuse{"", agent.Held} {
			newCaller(t, kind{agent.HTTPS, true, true}.load(server.Addr(), reuse)).want(t, agent.OtherError)
		}
	}
}

func TestNamesInHandshakeAndRequest(t *testing.T) {
	seen := make(chan string, 1)
	server := web(t, selfSigned(t, wire.HTTP2, wire.HTTP1), func(_ http.ResponseWriter, r *http.Request) {
		seen <- fmt.Sprintf("%s %s %t", r.TLS.ServerName, r.Host, r.TLS.DidResume)
	})
	for _, k := range []kind{{agent.HTTPS, true, false}, {agent.HTTPS, true, true}, {agent.GRPC, true, false}, {agent.WebSocket, true, false}} {
		for _, c := range []struct{ serverName, host, want string }{
			{"", "", " " + server.Addr().String()}, {"a", "", "a a"}, {"", "b:8443", "b b:8443"}, {"a", "b", "a b"},
		} {
			load := k.load(server.Addr(), "")
			if load.TLS.ServerName = c.serverName; c.host != "" {
				load.Headers = map[string]string{"Host": c.host}
			}
			client := newCaller(t, load)
			for range 2 {
				client.Request(t.Context())
				if got := <-seen; got != c.want+" false" {
					t.Errorf("%s with %+v: the server saw %q", k, c, got)
				}
			}
		}
	}
}

func TestEachProtocolVerifiesTheServer(t *testing.T) {
	each(t, slices.DeleteFunc(streamKinds(), func(k kind) bool { return !k.tls }), func(t *testing.T, r *replica) {
		load := r.load(agent.Held)
		load.TLS = &agent.TLS{ServerName: "vlab"}
		newCaller(t, load).want(t, agent.OtherError)
	})
}
