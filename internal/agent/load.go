package agent

import "time"

// Load is an open-loop client: it sends on schedule, whatever became of earlier requests. It repeats a request only
// as its Retries say.
type Load struct {
	Protocol Protocol `json:"protocol"`
	// Address is a host and a port. If DNS is the address of a name server, that is asked for the
	// host at each new connection: for its IPv4 address, unless IPv6 is set.
	Address string `json:"address"`
	DNS     string `json:"dns,omitempty"`
	IPv6    bool   `json:"ipv6,omitempty"`
	// OwnServer is set if vlab's own server answers, whose language the client knows.
	OwnServer bool `json:"own_server,omitempty"`
	// Ports may be nil, and then the kernel picks them.
	Ports *Ports `json:"ports,omitempty"`
	// TLS is nil for plain text.
	TLS *TLS `json:"tls,omitempty"`

	Reuse     Reuse         `json:"reuse,omitempty"`
	KeepAlive KeepAlive     `json:"keep_alive,omitzero"`
	Every     time.Duration `json:"every"`
	// Timeout bounds each try. After one that fails come up to Retries more. The pause before the first of those is
	// Backoff, and each later pause is twice the last.
	Timeout time.Duration `json:"timeout"`
	Retries int           `json:"retries,omitempty"`
	Backoff time.Duration `json:"backoff,omitempty"`

	// The rest say what a request is. A protocol's rules list those that it takes.

	Headers map[string]string `json:"headers,omitempty"`
	// Path may have a query. Status is the one that counts as a success, by default 200.
	Path   string `json:"path,omitempty"`
	Status int    `json:"status,omitempty"`
	// HTTP2 is set for [HTTPS] in that version.
	HTTP2 bool `json:"http2,omitempty"`
	// Send is a message in the language of the user's server, and Receive a part of each answer that is a success.
	Send    string `json:"send,omitempty"`
	Receive string `json:"receive,omitempty"`
	// Query is a domain name, and QueryType the type of the records that are asked for, such as "AAAA".
	Query     string `json:"query,omitempty"`
	QueryType string `json:"query_type,omitempty"`
}

// Longest is how long a request can last, with all its tries.
func (l Load) Longest() time.Duration {
	return time.Duration(l.Retries+1)*l.Timeout + (1<<l.Retries-1)*l.Backoff
}

// Protocol says what a request is. The package protocol has the rules, the client and the server of each.
type Protocol string

// The protocols.
const (
	HTTP      Protocol = "http"
	HTTPS     Protocol = "https"
	H2C       Protocol = "h2c"
	GRPC      Protocol = "grpc"
	WebSocket Protocol = "websocket"
	TCP       Protocol = "tcp"
	Redis     Protocol = "redis"
	UDP       Protocol = "udp"
	DNS       Protocol = "dns"
)

// Reuse says how long a client keeps a connection. With the zero Reuse, each request has a new one.
type Reuse string

// The ways to keep connections.
const (
	// Pooled connections are kept for later requests, and more are opened when none is free.
	Pooled Reuse = "pooled"
	// Held is one connection for all requests. It outlasts their timeouts, and is made again when it has ended. In UDP
	// it is a flow that keeps its source port, and never ends.
	Held Reuse = "held"
)

// KeepAlive says how a client finds that a kept connection is dead. What is zero is off.
type KeepAlive struct {
	// TCP is the silence before the first probe, and the time between two. [KeepAliveProbes] lost ones end the connection.
	TCP time.Duration `json:"tcp,omitempty"`
	// UserTimeout is TCP_USER_TIMEOUT: how long sent data may stay unacknowledged.
	UserTimeout time.Duration `json:"user_timeout,omitempty"`
	// HTTP2 is the silence before a PING, and HTTP2Timeout how long its answer may take.
	HTTP2        time.Duration `json:"http2,omitempty"`
	HTTP2Timeout time.Duration `json:"http2_timeout,omitempty"`
}

// KeepAliveProbes is TCP_KEEPCNT.
const KeepAliveProbes = 3

// TLS says whom a client trusts. It has no credentials of its own.
type TLS struct {
	// CA has certificates in PEM. Without any, the client trusts the public authorities.
	CA string `json:"ca,omitempty"`
	// ServerName is sent in the handshake, and the certificate must have it. The default is the host that is asked.
	ServerName string `json:"server_name,omitempty"`
	// Insecure accepts any certificate.
	Insecure bool `json:"insecure,omitempty"`
}
