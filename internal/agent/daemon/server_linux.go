package daemon

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	"google.golang.org/grpc"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"

	"vlab/internal/agent"
)

// nodeHeader tells a client where the replica that answered runs.
const nodeHeader = "Vlab-Node"

// In plain TCP the server answers each line with one of these words and its node.
const (
	tcpServing  = "ok"
	tcpRefusing = "unavailable"
)

// server is vlab's own workload.
type server struct {
	health.UnimplementedHealthServer
	node    string
	control *control
}

type listenFunc func(ctx context.Context, port int) (net.Listener, error)

func listenTCP(ctx context.Context, port int) (net.Listener, error) {
	// Keep-alives would keep an idle connection from being idle.
	config := net.ListenConfig{KeepAlive: -1}
	return config.Listen(ctx, "tcp", fmt.Sprintf(":%d", port))
}

// listenAndServe returns as soon as ctx is done, and like a naive application waits for no request.
func listenAndServe(ctx context.Context, listen listenFunc, protocol agent.Protocol, node string) error {
	clients, err := listen(ctx, agent.ServerPort)
	if err != nil {
		return err
	}
	orders, err := listen(ctx, agent.ControlPort)
	if err != nil {
		return err
	}
	ended := make(chan error, 2)
	s := &server{node: node, control: new(control)}
	go func() { ended <- s.serve(protocol, clients) }()
	go func() { ended <- serveHTTP(orders, s.control.handler()) }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return nil
	}
}

func (s *server) serve(protocol agent.Protocol, clients net.Listener) error {
	switch protocol {
	case agent.HTTP, agent.H2C:
		return serveHTTP(clients, s)
	case agent.GRPC:
		rpc := grpc.NewServer()
		health.RegisterHealthServer(rpc, s)
		return rpc.Serve(clients)
	case agent.TCP:
		for {
			conn, err := clients.Accept()
			if err != nil {
				return err
			}
			go s.answerLines(conn)
		}
	default:
		return fmt.Errorf("cannot serve the protocol %q", protocol)
	}
}

func serveHTTP(listener net.Listener, handler http.Handler) error {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute, Protocols: new(http.Protocols)}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	return server.Serve(listener)
}

func (s *server) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set(nodeHeader, s.node)
	failIf(w, s.control.refuses())
}

// Check implements [health.HealthServer].
func (s *server) Check(ctx context.Context, _ *health.HealthCheckRequest) (*health.HealthCheckResponse, error) {
	reply := &health.HealthCheckResponse{Status: health.HealthCheckResponse_SERVING}
	if s.control.refuses() {
		reply.Status = health.HealthCheckResponse_NOT_SERVING
	}
	return reply, grpc.SetHeader(ctx, metadata.Pairs(nodeHeader, s.node))
}

func (s *server) answerLines(conn net.Conn) {
	defer conn.Close()
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		word := tcpServing
		if s.control.refuses() {
			word = tcpRefusing
		}
		fmt.Fprintln(conn, word, s.node) // if this fails, so does the next read
	}
}
