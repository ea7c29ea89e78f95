package client

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"vlab/internal/agent"
	"vlab/internal/agent/wire"
)

const ms = time.Millisecond

// network is a protocol in synthetic time. What its functions return depends on the time since the start.
type network struct {
	began time.Time
	// dial and answer say how long each takes. A dial may fail after that.
	dial   func(at time.Duration) (time.Duration, error)
	answer func(at time.Duration) (time.Duration, Answer)

	mu            sync.Mutex
	dials, events []string
}

func (n *network) now() time.Duration { return time.Since(n.began) }

func (n *network) note(list *[]string, format string, args ...any) {
	n.mu.Lock()
	defer n.mu.Unlock()
	*list = append(*list, fmt.Sprintf(format, args...))
}

func (n *network) client(load agent.Load) *Client {
	n.began = time.Now()
	return New(load, Protocol{Hold: n.hold}, func(at time.Time, c agent.Connection) {
		n.note(&n.events, "%s%s at %s", c.Ended, c.Stall, at.Sub(n.began))
	})
}

func (n *network) hold(ctx context.Context, _ *wire.Wire, watcher Watcher) (Link, error) {
	n.note(&n.dials, "%s", n.now())
	took, err := n.dial(n.now())
	select {
	case <-time.After(took):
		return link{n, watcher}, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

type link struct {
	*network
	watcher Watcher
}

func (link) Close() {}

func (l link) Ask(ctx context.Context, t Ticket) (Answer, error) {
	took, a := l.answer(l.now())
	came := make(chan struct{})
	if took < never {
		time.AfterFunc(took, func() {
			l.watcher.Answered(t)
			close(came)
		})
	}
	select {
	case <-came:
		return a, nil
	case <-ctx.Done():
		return Answer{}, ctx.Err()
	}
}

const never = time.Hour

func atOnce(time.Duration) (time.Duration, error) { return 0, nil }

// every makes n requests on a schedule, and returns their outcomes.
func every(t *testing.T, c *Client, n int, pause time.Duration) []agent.Outcome {
	var requests sync.WaitGroup
	outcomes := make([]agent.Outcome, n)
	for i := range n {
		requests.Go(func() { outcomes[i] = c.Request(t.Context()).Outcome })
		time.Sleep(pause)
	}
	requests.Wait()
	return outcomes
}

func want[T comparable](t *testing.T, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRetriesBackOffAndAreRecorded(t *testing.T) {
	for retries, outcome := range map[int]agent.Outcome{0: agent.Timeout, 1: agent.BadStatus, 2: agent.OK, 5: agent.OK} {
		synctest.Test(t, func(t *testing.T) {
			n := &network{dial: atOnce, answer: func(at time.Duration) (time.Duration, Answer) {
				if at == 0 {
					return never, Answer{}
				}
				return ms, Answer{OK: at > 110*ms, Status: "503"}
			}}
			r := n.client(agent.Load{Timeout: 100 * ms, Retries: retries, Backoff: 10 * ms}).Request(t.Context())
			failed := min(retries, 2)
			want(t, []agent.Outcome{r.Outcome}, outcome)
			want(t, r.Retried, []agent.Try{{Took: 100 * ms, Outcome: agent.Timeout}, {Took: ms, Outcome: agent.BadStatus, Status: "503"}}[:failed]...)
			want(t, n.dials, []string{"0s", "110ms", "131ms"}[:failed+1]...)
		})
	}
}

// A dial that had only the time left of the oldest request would never outlast a round trip.
func TestHeldClientHasOneDialAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := &network{
			dial: func(at time.Duration) (time.Duration, error) {
				return map[bool]time.Duration{true: never, false: 45 * ms}[at < 50*ms], nil
			},
			answer: func(time.Duration) (time.Duration, Answer) { return 0, Answer{OK: true} },
		}
		got := every(t, n.client(agent.Load{Reuse: agent.Held, Timeout: 100 * ms}), 5, 30*ms)
		want(t, got, agent.Timeout, agent.Timeout, agent.OK, agent.OK, agent.OK)
		want(t, n.dials, "0s", "100ms")
		want(t, n.events, "145ms at 0s")
	})
}

func TestRefusedDialFailsThoseWhoWaitForIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := &network{dial: func(time.Duration) (time.Duration, error) { return 15 * ms, syscall.ECONNREFUSED }}
		want(t, every(t, n.client(agent.Load{Reuse: agent.Held, Timeout: time.Second}), 3, 10*ms), agent.Refused, agent.Refused, agent.Refused)
		want(t, n.dials, "0s", "20ms")
		want(t, n.events)
	})
}

func TestStalls(t *testing.T) {
	for name, c := range map[string]struct {
		// took has that of the answer to a request at each time. The others come at once.
		took    map[time.Duration]time.Duration
		between func(*Client)
		want    []string
	}{
		"none":                        {},
		"a slow answer":               {took: map[time.Duration]time.Duration{100 * ms: 7 * ms}, want: []string{"7ms at 100ms"}},
		"a late answer":               {took: map[time.Duration]time.Duration{100 * ms: 80 * ms}, want: []string{"80ms at 100ms"}},
		"a lost answer":               {took: map[time.Duration]time.Duration{0: never}, want: []string{"100ms at 0s"}},
		"from one answer to the next": {took: map[time.Duration]time.Duration{0: 130 * ms, 100 * ms: 50 * ms}, want: []string{"130ms at 0s", "20ms at 130ms"}},
		"through a gap":               {took: map[time.Duration]time.Duration{100 * ms: never}, want: []string{"1.1s at 100ms"}},
		"not through a pause":         {map[time.Duration]time.Duration{100 * ms: never}, (*Client).Pause, []string{"100ms at 100ms"}},
		"into a pause":                {map[time.Duration]time.Duration{100 * ms: 500 * ms}, (*Client).Pause, []string{"500ms at 100ms"}},
		"not on a dropped connection": {map[time.Duration]time.Duration{100 * ms: 500 * ms}, (*Client).Reconnect, nil},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				n := &network{dial: atOnce, answer: func(at time.Duration) (time.Duration, Answer) { return c.took[at], Answer{} }}
				client := n.client(agent.Load{Reuse: agent.Held, Timeout: 60 * ms})
				if every(t, client, 2, 100*ms); c.between != nil {
					c.between(client)
				}
				time.Sleep(time.Second)
				client.Resume()
				every(t, client, 2, 100*ms)
				want(t, n.events, c.want...)
			})
		})
	}
}
