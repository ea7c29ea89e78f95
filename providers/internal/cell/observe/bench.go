package observe

import (
	"context"
	"net"
	"strconv"
	"time"

	"vlab/internal/probe"
	"vlab/providers/internal/lab"
)

// bench implements [fault.Bench].
type bench struct {
	*Session
}

func (b bench) Conn() *lab.Conn   { return b.conn }
func (b bench) Service() lab.Name { return b.serviceName() }

func (b bench) Run(ctx context.Context, node string, action probe.Action) error {
	_, err := b.nodes[node].call(ctx, probe.Call{Run: &action})
	return err
}

func (b bench) Processes(ctx context.Context, node string) ([]probe.Process, error) {
	reply, err := b.nodes[node].call(ctx, probe.Call{Survey: true})
	if err != nil {
		return nil, err
	}
	return reply.Survey.Processes, nil
}

func (b bench) Reachable(ctx context.Context, node string) (bool, error) {
	const kubeletPort = 10250
	return connects(ctx, b.outside, b.nodes[node].ip, kubeletPort)
}

func (b bench) Connects(ctx context.Context, from, to string, port int) (bool, error) {
	return connects(ctx, b.nodes[from].agent, b.nodes[to].ip, port)
}

func connects(ctx context.Context, from *agent, ip string, port int) (bool, error) {
	const patience = 300 * time.Millisecond
	reply, err := from.try(ctx, probe.Call{Dial: &probe.Dial{Address: net.JoinHostPort(ip, strconv.Itoa(port)), Timeout: patience}})
	return reply.Error == "", err
}
