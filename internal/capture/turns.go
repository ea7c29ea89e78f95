package capture

import (
	"slices"
	"sync"
	"time"

	"vlab/internal/agent"
	"vlab/internal/record"
)

// turns finds when each client's failures, and its successes, ceased and began again. Between the turns of a partial
// loss, the two alternate.
type turns struct {
	mu     sync.Mutex
	past   []agent.Time
	latest map[outcome]agent.Time
}

type outcome struct {
	client string
	failed bool
}

func (t *turns) see(e record.Event) {
	const pause = 2 * time.Second
	t.mu.Lock()
	defer t.mu.Unlock()
	try := e.Request.FirstTry()
	key := outcome{e.From, try.Outcome != agent.OK || try.Took >= agent.SlowRequest}
	switch last, seen := t.latest[key]; {
	case seen && e.At.Sub(last) > pause:
		t.past = append(t.past, last, e.At)
	case !seen && key.failed:
		t.past = append(t.past, e.At)
	}
	t.latest[key] = e.At
}

// all includes each client's latest failure, which may be its last.
func (t *turns) all() []agent.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	all := slices.Clone(t.past)
	for key, at := range t.latest {
		if key.failed {
			all = append(all, at)
		}
	}
	return all
}
