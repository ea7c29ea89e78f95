package protocol

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"

	"vlab/internal/agent"
	"vlab/internal/agent/client"
	"vlab/internal/agent/wire"
)

func udpRules() Rules {
	return Rules{
		Name: agent.UDP, Datagrams: true, Reuses: []agent.Reuse{agent.Held}, Takes: []Argument{Send, Receive}, check: checkMessage,
		client: always(client.Protocol{Hold: holdUDP}), explain: explainOwn, answer: Server.echo,
	}
}

// udpFlow sends the load's message, or else a line with a tag. The tag names the flow and the request.
type udpFlow struct {
	load *agent.Load
	id   uint32
}

const (
	tagPrefix = "vlab-"
	tagFormat = tagPrefix + "%x-%d"
)

func holdUDP(ctx context.Context, w *wire.Wire, watcher client.Watcher) (client.Link, error) {
	return client.OpenFlow(ctx, w, watcher, udpFlow{&w.Load, rand.Uint32()})
}

func (f udpFlow) Request(t client.Ticket) []byte {
	if f.load.Send != "" {
		return []byte(f.load.Send)
	}
	return fmt.Appendf(nil, tagFormat+"\n", f.id, t)
}

func (f udpFlow) Answer(datagram []byte, _ client.Ticket) (client.Ticket, client.Answer, bool) {
	if f.load.Send != "" {
		return 0, client.Answer{OK: true}, bytes.Contains(datagram, []byte(f.load.Receive))
	}
	id, t, tagged := findTag(datagram)
	if f.load.OwnServer {
		return t, readStatus(string(datagram)), tagged && id == f.id
	}
	return t, client.Answer{OK: true}, !tagged || id == f.id
}

// findTag takes the last, for a node's name may look like one.
func findTag(datagram []byte) (flow uint32, t client.Ticket, tagged bool) {
	if i := bytes.LastIndex(datagram, []byte(tagPrefix)); i >= 0 {
		if _, err := fmt.Sscanf(string(datagram[i:]), tagFormat, &flow, &t); err == nil {
			return flow, t, true
		}
	}
	return 0, 0, false
}
