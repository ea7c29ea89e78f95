package daemon

import (
	"context"
	"net"

	"vlab/internal/agent"
	"vlab/internal/agent/protocol"
	"vlab/internal/agent/wire"
)

func dialOnce(ctx context.Context, to agent.Dial) (agent.Outcome, error) {
	if to.Datagram != nil {
		return askOnce(ctx, to)
	}
	dialer := net.Dialer{Timeout: to.Timeout}
	conn, err := dialer.DialContext(ctx, "tcp", to.Address)
	if err != nil {
		return wire.Outcome(err), nil
	}
	_ = conn.Close() // nothing was written
	return agent.OK, nil
}

func askOnce(ctx context.Context, to agent.Dial) (agent.Outcome, error) {
	load := *to.Datagram
	load.Address, load.DNS, load.Ports, load.Receive = to.Address, "", nil, ""
	load.Reuse, load.Timeout = "", to.Timeout
	speaks, err := protocol.Client(load)
	if err != nil {
		return "", err
	}
	if _, err := speaks.Trial(ctx, wire.NewDialer(load).Wire()); err != nil {
		return wire.Outcome(err), nil
	}
	return agent.OK, nil
}
