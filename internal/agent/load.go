package agent

import (
	"strings"
	"time"
)

// Load is an open-loop client: it sends on schedule, whatever became of earlier requests, and it
// never sends a request twice.
type Load struct {
	Protocol Protocol `json:"protocol"`
	// Address is a host and a port. If DNS is the address of a name server, that is asked for the
	// host at each new connection: for its IPv4 address, unless IPv6 is set.
	Address string `json:"address"`
	DNS     string `json:"dns,omitempty"`
	IPv6    bool   `json:"ipv6,omitempty"`
	// Ports may be nil, and then the kernel picks them.
	Ports *Ports `json:"ports,omitempty"`
	// Pooled keeps connections for later requests.
	Pooled  bool          `json:"pooled,omitempty"`
	Every   time.Duration `json:"every"`
	Timeout time.Duration `json:"timeout"`

	// Headers are for HTTP, H2C and GRPC, and the rest for the first two.
	Headers map[string]string `json:"headers,omitempty"`
	// Path may have a query. Status is the one that counts as a success, by default 200.
	Path   string `json:"path,omitempty"`
	Status int    `json:"status,omitempty"`
	TLS    *TLS   `json:"tls,omitempty"`
}

// Protocol says what a request is.
type Protocol string

// The protocols.
const (
	// HTTP is a GET in HTTP/1.1, and H2C one in HTTP/2 without TLS.
	HTTP Protocol = "http"
	H2C  Protocol = "h2c"
	// GRPC is the standard health check of the whole server.
	GRPC Protocol = "grpc"
	// TCP is a line each way, with vlab's own server.
	TCP Protocol = "tcp"
	// Connect is a TCP handshake alone, for a server whose language is unknown.
	Connect Protocol = "connect"
	// Redis is a PING.
	Redis Protocol = "redis"
)

// TLS says whom a client trusts. It has no credentials of its own.
type TLS struct {
	// CA is in PEM.
	CA         string `json:"ca"`
	ServerName string `json:"server_name"`
}

// Request is one request of a client. The message's time is when it was sent.
type Request struct {
	// Late is how long after its due time it was sent, and Took how long it lasted from then.
	Late    time.Duration `json:"late"`
	Took    time.Duration `json:"took"`
	Outcome Outcome       `json:"outcome"`
	// Status is the code of an answer that was no success, such as "404" or "NOT_SERVING".
	Status string `json:"status,omitempty"`
	// Node is where the replica that answered runs.
	Node string `json:"node,omitempty"`
}

// Result words how it ended: "timeout", or "status 404".
func (r Request) Result() string { return strings.TrimSpace(string(r.Outcome) + " " + r.Status) }

// Outcome says how a request ended.
type Outcome string

// The outcomes. All but [OK] are failures.
const (
	OK          Outcome = "ok"
	Timeout     Outcome = "timeout"
	Refused     Outcome = "refused"
	Reset       Outcome = "reset"
	Unreachable Outcome = "unreachable"
	BadStatus   Outcome = "status"
	OtherError  Outcome = "other"
)
