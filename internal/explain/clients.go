package explain

// This file has the waits that are the client's own.

import (
	"slices"

	"vlab/internal/agent"
	"vlab/internal/judge"
	"vlab/internal/record"
)

// pauses returns the streaks of successes within the episode that are too long to be luck in a partial loss, and in which
// no other client failed either.
func (s scene) pauses() (waits []wait) {
	const luck = 10
	for i, streak := range s.Own[:max(len(s.Own)-1, 0)] {
		if streak.Failed == 0 && streak.Served > luck && s.calm(streak.First, streak.Last) {
			waits = append(waits, wait{streak.First, s.Own[i+1].First, Pause, Setting{}, betweenFailures()})
		}
	}
	return waits
}

func (s scene) calm(from, to agent.Time) bool {
	return s.count(from.Add(judge.Tolerance), to.Add(-judge.Tolerance)).Failed == 0
}

// deadConnections returns the waits of a client whose held connection had stopped working. No change to the endpoints or
// the rules moves a connection, so that client waits for its own timers.
func (s scene) deadConnections() (waits []wait) {
	// A fault that only slows a connection has not killed it.
	if group := s.run.GroupOf(s.Client); !group.Held || group.Datagrams || len(s.harmfulFaults())+len(s.endedFaults()) > 0 {
		return nil
	}
	for streak, failing := range s.failures() {
		w := wait{failing.From, failing.To, Client, s.keepAlive(), while("the client kept its silent connection")}
		end := slices.IndexFunc(s.Ends, func(end judge.End) bool { return w.from.Add(-judge.Tolerance) <= end.At && end.At <= w.to })
		switch {
		case !s.disturbed():
			continue
		case end >= 0 && s.Ends[end].Outcome == agent.Timeout:
			w.to, w.caption = s.Ends[end].At, until("the client gave up on its connection")
		case end >= 0:
			w.to, w.caption = s.Ends[end].At, until("the client learnt that its connection was dead")
		case !slices.ContainsFunc(s.run.Injections, s.silences):
			continue
		case streak.Unanswered == 0:
			w.setting, w.caption = s.settings.client("connection"), while("the client kept its connection to a failing replica")
		}
		if w.to.Sub(w.from) > judge.Tolerance {
			waits = append(waits, w)
		}
	}
	return waits
}

// silences reports whether an injection leaves connections open that no longer work.
func (s scene) silences(in record.Injection) bool {
	return in.Removes || len(in.Unreachable) > 0 || harmOf(s.settings.kindOf(in)) == failsProbe
}

// keepAlive returns the timer that ends a silent connection. With requests under way, TCP's own keep-alive does not.
func (s scene) keepAlive() Setting {
	if ping := s.settings.client("http2_keepalive"); ping.Value != "" {
		return ping
	}
	// The kernel of a stopped process still acknowledges all.
	if slices.ContainsFunc(s.run.Injections, func(in record.Injection) bool { return s.settings.kindOf(in) == "app_stall" }) {
		return s.settings.probe("liveness")
	}
	return s.settings.client("tcp_user_timeout")
}

// keptConnections returns the wait of a client that failed on the connections that it had kept, while the newcomer beside it
// was served on new ones.
func (s scene) keptConnections() []wait {
	w := wait{s.From, s.To, Client, s.settings.client("timeout"), until("the client's old connections had timed out")}
	served := false
	for _, streak := range s.Newcomer {
		if served = streak.Failed == 0; !served {
			w.from = max(w.from, streak.Last)
		}
	}
	switch own := s.Own.Count(w.from, w.to); {
	case !served || own.Failed == 0 || !s.disturbed():
		return nil
	case own.Failed == 1 && !s.run.GroupOf(s.Client).Datagrams:
		w.setting, w.caption = s.settings.client("every"), until("the client's next request, on a new connection")
	case s.run.GroupOf(s.Client).Datagrams:
		w.setting, w.caption = s.settings.client("connection"), while("the client's flow still led to a lost replica")
	case own.Unanswered < own.Failed:
		w.setting, w.caption = s.settings.client("connection"), while("the client still used its old connections")
	}
	return []wait{w}
}

// disturbed reports whether anything happened that could have spoilt a connection.
func (s scene) disturbed() bool {
	hit := func(in record.Injection) bool { return len(in.Replicas) > 0 }
	return len(s.Moves)+len(s.Endpoints)+len(s.Restarts) > 0 || slices.ContainsFunc(s.run.Injections, hit)
}
