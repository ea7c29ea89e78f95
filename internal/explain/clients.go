package explain

// This file has the waits that are the client's own.

import (
	"slices"

	"vlab/internal/agent"
	"vlab/internal/judge"
)

const pauseText = "between two failures"

// pauses returns the streaks of successes within the episode that are too long to be luck in a partial loss.
func (s scene) pauses() (waits []wait) {
	const luck = 10
	for i, streak := range s.Own[:max(len(s.Own)-1, 0)] {
		if streak.Failed == 0 && streak.Served > luck {
			waits = append(waits, wait{streak.First, s.Own[i+1].First, Pause, Setting{}, pauseText})
		}
	}
	return waits
}

// deadConnections returns the wait of a client whose held connection had fallen silent. No change to the endpoints or
// the rules moves a connection, so that client waits for its own timers.
func (s scene) deadConnections() []wait {
	group := s.run.GroupOf(s.Client)
	if !group.Held || group.Datagrams {
		return nil
	}
	w := wait{s.From, s.To, Client, s.settings.keepAlive(), "while the client kept its silent connection"}
	if i := slices.IndexFunc(s.Ends, func(end judge.End) bool { return end.At >= s.From }); i >= 0 {
		w.to, w.text = s.Ends[i].At, "until the client learnt that its connection was dead"
		if s.Ends[i].Outcome == agent.Timeout {
			w.text = "until the client gave up on its connection"
		}
	}
	// A fault that only slows a connection has not killed it, and one that ends at once is no wait.
	if own := s.Own.Count(w.from, w.to); own.TimedOut == 0 || own.Served > 0 || len(s.harmfulFaults()) > 0 {
		return nil
	}
	return []wait{w}
}

// keptConnections returns the wait of a client that failed on the connections that it had kept, while the newcomer beside it
// was served on new ones.
func (s scene) keptConnections() []wait {
	w := wait{s.From, s.To, Client, s.settings.client("timeout"), "until the client's old connections had timed out"}
	served := false
	for _, streak := range s.Newcomer {
		if served = streak.Failed == 0; !served {
			w.from = max(w.from, streak.Last)
		}
	}
	switch own := s.Own.Count(w.from, w.to); {
	case !served || own.Failed == 0 || !s.disturbed():
		return nil
	case s.run.GroupOf(s.Client).Datagrams:
		w.setting, w.text = s.settings.client("connection"), "while the client's flow still led to a lost replica"
	case own.TimedOut < own.Failed:
		w.setting, w.text = s.settings.client("connection"), "while the client still used its old connections"
	}
	return []wait{w}
}

// disturbed reports whether anything happened that could have spoilt a connection.
func (s scene) disturbed() bool {
	return len(s.Moves)+len(s.Endpoints)+len(s.Ends)+len(s.Restarts) > 0
}
