// Package protocol has the protocols that clients speak. Each is one file, with its rules, its client and its server.
package protocol

import (
	"fmt"
	"net"
	"slices"

	"vlab/internal/agent"
	"vlab/internal/agent/client"
)

// Rules say what a lab may ask of a protocol.
type Rules struct {
	Name agent.Protocol
	// Datagrams is set if it runs over UDP, where no connection can end.
	Datagrams bool
	// Reuses has the ways in which it can keep connections.
	Reuses []agent.Reuse
	// Takes has the arguments that it has a use for, of those that not every protocol has.
	Takes []Argument
	// AlwaysTLS is set if it has no plain text.
	AlwaysTLS bool
	// check may be nil.
	check func(agent.Load) *Misuse

	client func(agent.Load) client.Protocol
	// explain says why a request failed, or returns nil if the protocol knows no better than any other.
	explain func(attempt) *misfit
	// vlab's own server has serve for TCP, or answer for UDP, or neither. In TLS it offers alpn.
	serve  func(Server, net.Listener) error
	answer func(s Server, datagram []byte) []byte
	alpn   []string
}

// Argument is the name of one in a clients block.
type Argument string

// The arguments of some protocols. TLS stands for all that are about it.
const (
	Path           Argument = "path"
	Headers        Argument = "headers"
	Status         Argument = "status"
	HTTPVersion    Argument = "http_version"
	TLS            Argument = "tls"
	Send           Argument = "send"
	Receive        Argument = "receive"
	Query          Argument = "query"
	QueryType      Argument = "query_type"
	HTTP2KeepAlive Argument = "http2_keepalive"
)

// Connection is an argument of every protocol.
const Connection Argument = "connection"

// Misuse is a load that could not work, or whose results would mean nothing.
type Misuse struct {
	Argument Argument
	// Summary is a heading, and Advice is whole sentences.
	Summary, Advice string
}

func misuse(a Argument, summary, format string, args ...any) *Misuse {
	return &Misuse{a, summary, fmt.Sprintf(format, args...)}
}

// Check returns nil if a load, which has only arguments that the protocol takes, makes sense. It needs no address.
func (r Rules) Check(load agent.Load) *Misuse {
	if r.check == nil {
		return nil
	}
	return r.check(load)
}

var all = []Rules{httpRules(), httpsRules(), h2cRules(), grpcRules(), webSocketRules(), tcpRules(), redisRules(), udpRules(), dnsRules()}

// All returns the rules of every protocol.
func All() []Rules { return slices.Clone(all) }

// Lookup returns the rules of one.
func Lookup(name agent.Protocol) (Rules, bool) {
	if i := slices.IndexFunc(all, func(r Rules) bool { return r.Name == name }); i >= 0 {
		return all[i], true
	}
	return Rules{}, false
}

// Client returns how the client of a load speaks.
func Client(load agent.Load) (client.Protocol, error) {
	rules, known := Lookup(load.Protocol)
	if !known {
		return client.Protocol{}, fmt.Errorf("there is no protocol %q", load.Protocol)
	}
	return rules.client(load), nil
}

// always is for a protocol whose client is the same for every load.
func always(p client.Protocol) func(agent.Load) client.Protocol {
	return func(agent.Load) client.Protocol { return p }
}

func pooledOrHeld() []agent.Reuse { return []agent.Reuse{agent.Pooled, agent.Held} }

// checkMessage refuses a message for vlab's own server.
func checkMessage(load agent.Load) *Misuse {
	const advice = "vlab's own server has a language of its own. Remove %s, or set service in workload."
	switch {
	case load.OwnServer && load.Send != "":
		return misuse(Send, "A message needs your Service", advice, Send)
	case load.OwnServer && load.Receive != "":
		return misuse(Receive, "A message needs your Service", advice, Receive)
	case load.Receive != "" && load.Send == "":
		return misuse(Receive, "Nothing would be answered", "Set send too.")
	}
	return nil
}
