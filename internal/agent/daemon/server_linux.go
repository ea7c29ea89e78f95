package daemon

import (
	"context"
	"fmt"
	"net"

	"vlab/internal/agent"
	"vlab/internal/agent/protocol"
	"vlab/internal/agent/wire"
)

// onAllAddresses opens ports for both families.
func onAllAddresses() protocol.Sockets {
	return protocol.Sockets{
		TCP: func(ctx context.Context, port int) (net.Listener, error) {
			return wire.ListenTCP(ctx, fmt.Sprintf(":%d", port))
		},
		UDP: func(ctx context.Context, port int) (*net.UDPConn, error) {
			return wire.ListenUDP(ctx, fmt.Sprintf(":%d", port))
		},
	}
}

// listenAndServe returns as soon as ctx is done, and like a naive application waits for no request.
func listenAndServe(ctx context.Context, sockets protocol.Sockets, listeners agent.Listeners, node string) error {
	health := new(control)
	server := protocol.Server{Node: node, Refuses: health.refuses}
	ended := make(chan error, len(listeners)+1)
	for i, l := range listeners {
		serve, err := server.Listen(ctx, sockets, l, agent.ServerPort(i))
		if err != nil {
			return err
		}
		go func() { ended <- serve() }()
	}
	// This comes last, so that a replica that is ready has all its ports.
	orders, err := sockets.TCP(ctx, agent.ControlPort)
	if err != nil {
		return err
	}
	go func() { ended <- protocol.ServeHTTP(orders, health.handler()) }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return nil
	}
}
