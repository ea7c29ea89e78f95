package agent

import (
	"strings"
	"time"
)

// Request is one request of a client, as its caller saw it. The message's time is when it was sent.
type Request struct {
	// Late is how long after its due time it was sent, and Took how long it lasted from then.
	Late    time.Duration `json:"late"`
	Took    time.Duration `json:"took"`
	Outcome Outcome       `json:"outcome"`
	// Status is the code of an answer that was no success, such as "404" or "NOT_SERVING".
	Status string `json:"status,omitempty"`
	// Node is where the replica that answered runs.
	Node string `json:"node,omitempty"`
	// Retried has the tries before the last, which all failed.
	Retried []Try `json:"retried,omitempty"`
}

// SlowRequest is the time after which TCP repeats a lost SYN. A request that takes longer may have met an outage, and
// still succeed.
const SlowRequest = time.Second

// Try is one attempt at a [Request].
type Try struct {
	Took    time.Duration `json:"took"`
	Outcome Outcome       `json:"outcome"`
	Status  string        `json:"status,omitempty"`
}

// FirstTry returns the request as a client without retries would have seen it.
func (r Request) FirstTry() Request {
	if len(r.Retried) == 0 {
		return r
	}
	first := r.Retried[0]
	return Request{Late: r.Late, Took: first.Took, Outcome: first.Outcome, Status: first.Status}
}

// Result words how it ended: "timeout", or "status 404".
func (r Request) Result() string { return strings.TrimSpace(string(r.Outcome) + " " + r.Status) }

// Outcome says how a request or a held connection ended.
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

// Connection is what happened to a [Held] connection. One field is set. These are reported as they become known, and
// so out of order with the requests.
type Connection struct {
	// Ended is [OK] for an orderly close by the server, and otherwise says how the connection broke. The message's time is
	// when the client noticed. A connection that the client gave up because vlab told it to is not reported.
	Ended Outcome `json:"ended,omitempty"`
	// Stall is how long the client was owed an answer and got none, on this connection or on those that replaced it. It began
	// at the message's time. One below [ShortestStall] is not reported.
	Stall time.Duration `json:"stall,omitempty"`
}

// Broke reports whether the connection ended, and not in order.
func (c Connection) Broke() bool { return c.Ended != "" && c.Ended != OK }

// ShortestStall is the resolution of [Connection.Stall].
const ShortestStall = time.Millisecond
