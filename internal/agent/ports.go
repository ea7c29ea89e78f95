package agent

import (
	"slices"
	"sync"
	"time"
)

// Ports is a range of source ports that a client uses in turn. The kernel would come back to a port
// within seconds, while a node's NAT may still send it to the replica that has failed on it.
type Ports struct {
	First int `json:"first"`
	Count int `json:"count"`

	mu     sync.Mutex
	next   int // counted from First
	latest []int
	// skipped has the ports whose handshake failed, oldest first, and until has when each is fit again.
	skipped []int
	until   map[int]time.Time
}

// natMemory is how long Linux tracks a SYN that got no answer: nf_conntrack_tcp_timeout_syn_sent.
const natMemory = 2 * time.Minute

// mostLatest bounds [Ports.Latest].
const mostLatest = 32

// SharePorts returns the i-th of n equal ranges, between the ports of Kubernetes' programs and the NodePorts.
func SharePorts(i, n int) *Ports {
	const first, end = 11000, 30000
	count := (end - first) / n
	return &Ports{First: first + i*count, Count: count}
}

// Next returns the next port in turn that is not skipped.
func (p *Ports) Next() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	// At most half are skipped, so that a long outage leaves ports to use and the search stays short.
	for len(p.skipped) > p.Count/2 || len(p.skipped) > 0 && time.Now().After(p.until[p.skipped[0]]) {
		delete(p.until, p.skipped[0])
		p.skipped = p.skipped[1:]
	}
	for {
		port := p.First + p.next
		p.next = (p.next + 1) % p.Count
		if _, skip := p.until[port]; !skip {
			p.use(port)
			return port
		}
	}
}

// Borrow adds to [Ports.Latest] a port that the kernel picked, because the one whose turn it was is in use.
func (p *Ports) Borrow(port int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.use(port)
}

func (p *Ports) use(port int) {
	p.latest = append(p.latest[max(len(p.latest)-(mostLatest-1), 0):], port)
}

// Skip takes a port whose handshake failed out of turn. A node would treat the next SYN from it as it did
// the last, whatever its rules say by then.
func (p *Ports) Skip(port int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.until == nil {
		p.until = map[int]time.Time{}
	}
	if _, skip := p.until[port]; !skip {
		p.skipped, p.until[port] = append(p.skipped, port), time.Now().Add(natMemory)
	}
}

// Retire keeps the ports used so far out of [Ports.Latest].
func (p *Ports) Retire() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.latest = nil
}

// Latest returns the last few ports that were used.
func (p *Ports) Latest() []int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.latest)
}
