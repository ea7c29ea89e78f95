package agent

import (
	"strings"
	"time"
)

// The environment of "vlab-probe serve": the node to name in each answer, and its [Listeners].
const (
	NodeVariable     = "NODE"
	ProtocolVariable = "PROTOCOL"
)

// Listener is what the server speaks on one port.
type Listener struct {
	Protocol Protocol
	// With TLS it has a certificate that it has made itself, so that no key ever leaves it.
	TLS bool
}

// Listeners has one for each port. As text it is like "http,websocket+tls".
type Listeners []Listener

const tlsSuffix = "+tls"

func (all Listeners) String() string {
	names := make([]string, len(all))
	for i, l := range all {
		if names[i] = string(l.Protocol); l.TLS {
			names[i] += tlsSuffix
		}
	}
	return strings.Join(names, ",")
}

// ParseListeners undoes [Listeners.String].
func ParseListeners(text string) (all Listeners) {
	for name := range strings.SplitSeq(text, ",") {
		name, secure := strings.CutSuffix(name, tlsSuffix)
		all = append(all, Listener{Protocol(name), secure})
	}
	return all
}

// ServerPort returns the port of the server's i-th listener. They lie around the [ControlPort].
func ServerPort(i int) int {
	if i == 0 {
		return ControlPort - 1
	}
	return ControlPort + i
}

// ControlPort is where the server takes the kubelet's probes and vlab's orders, in HTTP/1.1
// whichever protocol it serves.
const ControlPort = 8081

// What can be asked of the control port with GET.
const (
	ReadinessPath = "/ready"
	LivenessPath  = "/live"
)

// What can be ordered on the control port with POST. Each order is answered with 200.
const (
	// FailLivenessPath makes it fail its liveness probe for the rest of its life, and serve on.
	FailLivenessPath = "/fail-liveness"
	// RefusePath makes it fail its readiness probe and answer 503, or the like in its protocol. That
	// lasts as long as a query such as "?for=10s" says, or until ServePath.
	RefusePath = "/refuse"
	ServePath  = "/serve"
)

// Fetch is one HTTP request without a body, on a connection of its own.
type Fetch struct {
	Method  string        `json:"method"`
	URL     string        `json:"url"`
	Timeout time.Duration `json:"timeout"`
}

// Fetched is the answer to a [Fetch].
type Fetched struct {
	Status int    `json:"status"`
	Body   string `json:"body"`
}
