package fleet

import (
	"slices"
	"sync"

	"vlab/internal/agent"
)

// Answering returns the nodes that vlab's own server has named in its latest answers to a group's own clients, by
// their names in Kubernetes. Requests from before the last [Fleet.Reconnect] do not count.
func (f *Fleet) Answering(group string) (nodes []string) {
	for _, c := range f.of(group) {
		nodes = append(nodes, c.answers.since(f.Reconnected())...)
	}
	return slices.Compact(slices.Sorted(slices.Values(nodes)))
}

// answers has a client's latest requests whose answers name a node.
type answers struct {
	mu     sync.Mutex
	latest []agent.Message
}

func (a *answers) see(m agent.Message) {
	const most = 32
	if m.Request == nil || m.Request.Node == "" {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.latest = append(a.latest[max(len(a.latest)-(most-1), 0):], m)
}

func (a *answers) since(at agent.Time) (nodes []string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, m := range a.latest {
		if m.At > at {
			nodes = append(nodes, m.Request.Node)
		}
	}
	return nodes
}
