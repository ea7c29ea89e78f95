package daemon

import (
	"context"
	"net"

	"vlab/internal/agent"
)

// protocol is a client and a server, which have a file to themselves.
type protocol struct {
	open func(context.Context, agent.Load) (connection, error)
	// serve is nil if vlab's own server does not speak it.
	serve func(*server, net.Listener) error
	// shared is set if one connection carries many requests at once.
	shared bool
}

func protocols() map[agent.Protocol]protocol {
	return map[agent.Protocol]protocol{
		agent.HTTP:  {open: openHTTP, serve: (*server).serveGets},
		agent.H2C:   {open: openHTTP, serve: (*server).serveGets, shared: true},
		agent.GRPC:  {open: openGRPC, serve: (*server).serveGRPC, shared: true},
		agent.TCP:   {open: openTCP, serve: (*server).serveLines},
		agent.Redis: {open: openTCP},
	}
}

// connection speaks one protocol. A new one is reserved for its first request.
type connection interface {
	// reserve claims it for one request, unless it is known to be closed or has no room.
	reserve() bool
	// ask makes that request. An answer that is no success is no error.
	ask(context.Context) (answer, error)
	close()
}

type answer struct {
	ok bool
	// status is the protocol's own code for it.
	status, node string
}
