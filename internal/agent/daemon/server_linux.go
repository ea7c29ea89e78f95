package daemon

import (
	"context"
	"fmt"
	"net"

	"vlab/internal/agent"
)

// nodeHeader tells a client where the replica that answered runs.
const nodeHeader = "Vlab-Node"

// server is vlab's own workload.
type server struct {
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
func listenAndServe(ctx context.Context, listen listenFunc, name agent.Protocol, node string) error {
	serve := protocols()[name].serve
	if serve == nil {
		return fmt.Errorf("cannot serve the protocol %q", name)
	}
	clients, err := listen(ctx, agent.ServerPort(0))
	if err != nil {
		return err
	}
	orders, err := listen(ctx, agent.ControlPort)
	if err != nil {
		return err
	}
	ended := make(chan error, 2)
	s := &server{node: node, control: new(control)}
	go func() { ended <- serve(s, clients) }()
	go func() { ended <- serveHTTP(orders, s.control.handler()) }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return nil
	}
}
