package protocol

import (
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"testing"

	"github.com/coder/websocket"
	"google.golang.org/grpc"
	health "google.golang.org/grpc/health/grpc_health_v1"

	"vlab/internal/agent/wire"
)

// These are servers that are not vlab's own.

// scripted has a function speak on each connection, which stays open until the test ends.
func scripted(t *testing.T, script func(net.Conn)) *grip {
	g := listen(t)
	go func() {
		for conn, err := g.Accept(); err == nil; conn, err = g.Accept() {
			go script(conn)
		}
	}()
	return g
}

// saying answers each read with a text.
func saying(t *testing.T, text string) *grip {
	return scripted(t, func(conn net.Conn) {
		for _, err := conn.Read(make([]byte, 4096)); err == nil; _, err = conn.Read(make([]byte, 4096)) {
			_, _ = io.WriteString(conn, text)
		}
	})
}

func selfSigned(t *testing.T, alpn ...string) *tls.Config {
	certificate, err := wire.SelfSigned()
	check(t, err)
	return &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: alpn}
}

// web is net/http's server. In plain text it speaks HTTP/1.1, and what the test adds.
func web(t *testing.T, secure *tls.Config, handler http.HandlerFunc, adjust ...func(*http.Server)) *grip {
	g := listen(t)
	server := &http.Server{Handler: handler, ErrorLog: log.New(io.Discard, "", 0)}
	for _, f := range adjust {
		f(server)
	}
	var clients net.Listener = g
	if secure != nil {
		clients = tls.NewListener(g, secure)
	}
	go func() { _ = server.Serve(clients) }()
	return g
}

func withH2C(s *http.Server) {
	s.Protocols = new(http.Protocols)
	s.Protocols.SetHTTP1(true)
	s.Protocols.SetHTTP2(true)
	s.Protocols.SetUnencryptedHTTP2(true)
}

func withStatus(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

func webSockets(t *testing.T, script func(*websocket.Conn)) *grip {
	return web(t, nil, func(w http.ResponseWriter, r *http.Request) {
		if socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{"chat"}}); err == nil {
			script(socket)
		}
	})
}

// rpc is grpc-go's server, with a health service unless that is nil.
func rpc(t *testing.T, service health.HealthServer, options ...grpc.ServerOption) (*grip, *grpc.Server) {
	g, server := listen(t), grpc.NewServer(options...)
	if service != nil {
		health.RegisterHealthServer(server, service)
	}
	go func() { _ = server.Serve(g) }()
	t.Cleanup(server.Stop)
	return g, server
}

func datagrams(t *testing.T, answer func([]byte) []byte) net.Addr {
	conn := listenUDP(t)
	go func() { _ = wire.ServeUDP(conn, answer) }()
	return conn.LocalAddr()
}
