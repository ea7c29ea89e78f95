package probe

import "time"

// Load is an open-loop HTTP client: it sends on schedule, whatever became of earlier requests.
type Load struct {
	URL     string        `json:"url"`
	Every   time.Duration `json:"every"`
	Timeout time.Duration `json:"timeout"`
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
