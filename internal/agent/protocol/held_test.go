package protocol

import (
	"slices"
	"testing"
	"time"

	"vlab/internal/agent"
)

// wantEnds waits for as many ends as are given.
func (c *caller) wantEnds(t *testing.T, want ...agent.Outcome) {
	t.Helper()
	var got []agent.Outcome
	await(t, "the end of a connection", func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		got = slices.Clone(c.ends)
		return len(got) >= len(want)
	})
	if !slices.Equal(got, want) {
		t.Fatalf("connections ended with %v, want %v", got, want)
	}
}

func (c *caller) longestStall() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Max(append(c.stalls, 0))
}

// forget has the next stall be the longest.
func (c *caller) forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stalls = nil
}

func TestOwnServerNamesItsNodeAndRefuses(t *testing.T) {
	each(t, append(streamKinds(), datagramKinds()...), func(t *testing.T, r *replica) {
		for _, reuse := range []agent.Reuse{"", agent.Held} {
			c := newCaller(t, r.load(reuse))
			for _, refuses := range []bool{true, false, true, false} {
				r.refuses.Store(refuses)
				c.want(t, map[bool]agent.Outcome{true: agent.BadStatus, false: agent.OK}[refuses])
			}
			c.wantEnds(t)
		}
		if r.grip != nil {
			r.wantConnections(t, 4+1)
		}
	})
}

func TestHeldConnectionOutlastsTimeouts(t *testing.T) {
	each(t, streamKinds(), func(t *testing.T, r *replica) {
		c := newCaller(t, r.load(agent.Held))
		c.want(t, agent.OK)
		c.forget()
		r.frozen.Lock()
		for range 3 {
			c.want(t, agent.Timeout)
		}
		r.frozen.Unlock()
		await(t, "a late answer to end the stall", func() bool { return c.longestStall() >= 2*shortTimeout })
		c.want(t, agent.OK)
		c.wantEnds(t)
		r.wantConnections(t, 1)
	})
}

func TestResetOfAnIdleConnectionIsReportedOnce(t *testing.T) {
	each(t, streamKinds(), func(t *testing.T, r *replica) {
		c := newCaller(t, r.load(agent.Held))
		c.want(t, agent.OK)
		r.reset()
		c.wantEnds(t, agent.Reset)
		c.want(t, agent.OK)
		c.wantEnds(t, agent.Reset)
		r.wantConnections(t, 2)
	})
}

func TestFINIsOrderlyOnlyWhereTheProtocolHasNoOtherGoodbye(t *testing.T) {
	each(t, streamKinds(), func(t *testing.T, r *replica) {
		c := newCaller(t, r.load(agent.Held))
		c.want(t, agent.OK)
		r.shutDown()
		if inHTTP2(c.load) || r.protocol == agent.WebSocket {
			c.wantEnds(t, agent.Reset)
		} else {
			c.wantEnds(t, agent.OK)
		}
		c.want(t, agent.OK)
	})
}

func TestFINBreaksAConnectionThatOwesAnAnswer(t *testing.T) {
	each(t, streamKinds(), func(t *testing.T, r *replica) {
		c := newCaller(t, r.load(agent.Held))
		c.want(t, agent.OK)
		r.deaf.Store(true)
		for range 3 {
			c.want(t, agent.Timeout)
		}
		r.shutDown()
		c.wantEnds(t, agent.Reset)
		c.forget()
		r.deaf.Store(false)
		c.want(t, agent.OK)
		if stall := c.longestStall(); stall < 2*shortTimeout {
			t.Errorf("the stall is %s: it did not run on through the new connection", stall)
		}
	})
}

func TestFailedDialIsNoBrokenConnection(t *testing.T) {
	each(t, streamKinds(), func(t *testing.T, r *replica) {
		check(t, r.Close())
		c := newCaller(t, r.load(agent.Held))
		c.want(t, agent.Refused)
		c.want(t, agent.Refused)
		c.wantEnds(t)
	})
}

func TestReconnectIsNoBreak(t *testing.T) {
	each(t, streamKinds(), func(t *testing.T, r *replica) {
		c := newCaller(t, r.load(agent.Held))
		c.want(t, agent.OK)
		c.Reconnect()
		c.want(t, agent.OK)
		r.wantConnections(t, 2)
		r.reset()
		c.wantEnds(t, agent.Reset)
		c.want(t, agent.OK)
		c.wantEnds(t, agent.Reset)
	})
}
