package cell

import (
	"cmp"
	"slices"
	"time"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/agent"
	"vlab/internal/agent/protocol"
	"vlab/internal/phrase"
	"vlab/providers/internal/attr"
	"vlab/schema"
)

const newEachTime = "new"

// How a client treats its connections, and its requests that fail.
var (
	connection = schema.Enum("connection", "How clients connect. "+
		"`new` opens a connection for each request, `pooled` reuses connections, and `held` keeps [one long-lived connection](clients.md#held-connections) for each client.", newEachTime, string(agent.Pooled), string(agent.Held)).Default(newEachTime)
	retries = schema.Int("retries", "How many times a client [tries a failed request again](clients.md#retries). By default it does not retry.", 0, 10)
	backoff = schema.Duration("backoff", "The pause before the first retry. The pause doubles with each further retry. The default is 100ms.").Check(attr.Between(0, 30*time.Second))

	tcpKeepAlive = wholeSeconds("tcp_keepalive", "How long a pooled or held connection may be silent before TCP sends a keep-alive probe. "+
		"It is also the time between two probes. Three unanswered probes end the connection. By default there are no probes.", time.Second, 2*time.Hour)
	tcpUserTimeout = schema.Duration("tcp_user_timeout", "How long data on a pooled or held connection may stay unacknowledged before the connection ends. "+
		"The default is the kernel's, about 15 minutes.").Check(attr.Between(100*time.Millisecond, 15*time.Minute))
	http2KeepAlive = schema.Duration("http2_keepalive", "How long a pooled or held connection may be silent before HTTP/2 or gRPC sends a PING. "+
		"By default there are no PINGs.").
		Check(attr.Between(100*time.Millisecond, 2*time.Hour))
	http2KeepAliveTimeout = schema.Duration("http2_keepalive_timeout", "How long the answer to a PING may take before the connection ends. "+
		"The default is `timeout`.").
		Check(attr.Between(10*time.Millisecond, 15*time.Minute))
)

// longestRequest bounds the requests that a client has under way, and the wait for the last of them.
const longestRequest = 2 * time.Minute

func readConnection(block *schema.Values, load *agent.Load) {
	if kind := connection.Get(block); kind != newEachTime {
		load.Reuse = agent.Reuse(kind)
	}
	if load.Retries = retries.Get(block); backoff.IsSet(block) {
		load.Backoff = backoff.Get(block)
	} else if load.Retries > 0 {
		load.Backoff = 100 * time.Millisecond
	}
	load.KeepAlive = agent.KeepAlive{TCP: tcpKeepAlive.Get(block), UserTimeout: tcpUserTimeout.Get(block), HTTP2: http2KeepAlive.Get(block)}
	if load.KeepAlive.HTTP2 > 0 {
		load.KeepAlive.HTTP2Timeout = cmp.Or(http2KeepAliveTimeout.Get(block), load.Timeout)
	}
}

func checkConnection(block *schema.Values, load agent.Load, rules protocol.Rules) (diags hcl.Diagnostics) {
	for _, a := range []argument{tcpKeepAlive, tcpUserTimeout, http2KeepAlive} {
		switch {
		case !a.IsSet(block):
		case rules.Datagrams:
			diags = append(diags, block.Errorf(a, "Not part of the protocol", "A request in %s goes over UDP. Remove %s.", rules.Name, a.Name()))
		case load.Reuse == "":
			diags = append(diags, block.Errorf(a, "No connection is kept", `Each ends with its request. Set connection = "held", or remove %s.`, a.Name()))
		}
	}
	switch {
	case load.Reuse != "" && !slices.Contains(rules.Reuses, load.Reuse):
		return append(diags, block.Errorf(connection, "Not part of the protocol", `There is no pool in %s. Set connection = "held".`, rules.Name))
	case http2KeepAliveTimeout.IsSet(block) && !http2KeepAlive.IsSet(block):
		return append(diags, block.Errorf(http2KeepAliveTimeout, "No PING is sent", "Set http2_keepalive too."))
	case backoff.IsSet(block) && !retries.IsSet(block):
		return append(diags, block.Errorf(backoff, "Nothing is tried again", "Set retries too."))
	case load.Longest() > longestRequest:
		return append(diags, block.Errorf(retries, "A request could last too long", "With all its tries and pauses it takes up to %s, and the limit is %s. Lower retries, backoff or timeout.",
			phrase.Duration(load.Longest()), phrase.Duration(longestRequest)))
	}
	return diags
}
