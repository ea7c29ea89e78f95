package probe

import "time"

// Load is an open-loop HTTP client: it sends on schedule, whatever became of earlier requests.
type Load struct {
	// Address is a host and a port.
	Address string        `json:"address"`
	Every   time.Duration `json:"every"`
	Timeout time.Duration `json:"timeout"`

	// Path may have a query. Status is the one that counts as a success.
	Path    string            `json:"path,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Status  int               `json:"status,omitempty"`
	TLS     *TLS              `json:"tls,omitempty"`
}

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
	// Node is where the replica that answered runs.
	Node string `json:"node,omitempty"`
}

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
