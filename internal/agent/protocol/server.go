package protocol

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"strings"

	"vlab/internal/agent"
	"vlab/internal/agent/client"
	"vlab/internal/agent/wire"
)

// Server is vlab's own workload.
type Server struct {
	// Node is where it runs, which each answer tells.
	Node string
	// Refuses reports whether a fault has it answer with failures.
	Refuses func() bool
}

// Sockets opens a server's.
type Sockets struct {
	TCP func(ctx context.Context, port int) (net.Listener, error)
	UDP func(ctx context.Context, port int) (*net.UDPConn, error)
}

// Listen opens a port. The function that it returns serves there until the socket fails.
func (s Server) Listen(ctx context.Context, sockets Sockets, l agent.Listener, port int) (serve func() error, err error) {
	rules, _ := Lookup(l.Protocol)
	switch {
	case rules.answer != nil && !l.TLS:
		conn, err := sockets.UDP(ctx, port)
		return func() error {
			return wire.ServeUDP(conn, func(datagram []byte) []byte { return rules.answer(s, datagram) })
		}, err
	case rules.serve == nil:
		return nil, fmt.Errorf("cannot serve the protocol %q", agent.Listeners{l})
	}
	clients, err := sockets.TCP(ctx, port)
	if err == nil && (l.TLS || rules.AlwaysTLS) {
		var certificate tls.Certificate
		certificate, err = wire.SelfSigned()
		clients = tls.NewListener(clients, &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: rules.alpn, SessionTicketsDisabled: true})
	}
	return func() error { return rules.serve(s, clients) }, err
}

// nodeHeader tells a client where the replica that answered runs.
const nodeHeader = "Vlab-Node"

// In a protocol without a status of its own, the server answers with one of these words and its node.
const (
	serving  = "ok"
	refusing = "unavailable"
)

func (s Server) status() string {
	if s.Refuses() {
		return refusing + " " + s.Node
	}
	return serving + " " + s.Node
}

// readStatus undoes [Server.status], and ignores what follows.
func readStatus(text string) client.Answer {
	word, rest, _ := strings.Cut(strings.TrimSpace(text), " ")
	if word != serving && word != refusing {
		return client.Answer{}
	}
	node, _, _ := strings.Cut(rest, " ")
	return client.Answer{OK: word == serving, Status: word, Node: node}
}

// explainOwn is for a protocol in which only this server has a status.
func explainOwn(a attempt) *misfit {
	if a.hasStatus() {
		return notReady(a.answer.Status)
	}
	return nil
}

// echo returns a message after the status.
func (s Server) echo(message []byte) []byte { return append([]byte(s.status()+" "), message...) }
