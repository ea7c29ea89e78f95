package explain

// This file has the waits for the workload's replicas.

import (
	"cmp"
	"slices"

	"vlab/internal/agent"
	"vlab/internal/judge"
	"vlab/internal/record"
)

// deadReplicas returns the waits for Kubernetes to notice that replicas cannot serve, or to bring one back if none is left.
func (s scene) deadReplicas() (waits []wait) {
	for i, in := range s.run.Injections {
		removal, removed := s.removal(i)
		began, over := s.began(i), s.over(i)
		kind := s.settings.kindOf(in)
		w := wait{began, cmp.Or(removal.At, over), EndpointRemoval, s.settings.removal(kind), until("the endpoint was removed")}
		switch {
		case len(in.Replicas) == 0, harmOf(kind) == reconfigures:
			continue
		case removed && removal.Ready == 0:
			waits = append(waits, s.noReplica(began, removal.At))
			continue
		case removed && removal.LostNode != "":
			w.setting, w.caption = nodeGrace(), until("the endpoint on "+removal.LostNode+" was removed")
		case harmOf(kind) == stops:
			continue
		case removed:
		case len(in.Unreachable) > 0:
			w.setting, w.caption = nodeGrace(), while("a replica on a lost node was still an endpoint")
		case harmOf(kind) == failsProbe:
			w.caption = EndpointRemoval.pending()
		case harmOf(kind) == exits:
			waits = append(waits, s.restart(began, over)...)
			continue
		default:
			continue
		}
		if s.troubledUntil(w) {
			waits = slices.Concat(waits, s.excess(w, len(in.Replicas)), w.within(s.settings.longestRemoval(w.setting)))
		}
	}
	return waits
}

// excess returns the parts of a wait in which far more requests failed than went to some dead replicas. That can be told only
// where each request picks among all replicas.
func (s scene) excess(w wait, dead int) (waits []wait) {
	replicas, ok := s.settings.evenlyUsed()
	if !ok {
		return nil
	}
	share, moves := float64(dead)/float64(replicas), s.silentMoves()
	for streak, failing := range s.failures() {
		from, to := max(failing.From, w.from), min(failing.To, w.to)
		// The streak may have begun with a move of the VIP.
		for _, earlier := range moves {
			if earlier.from <= from.Add(judge.Tolerance) {
				from = max(from, earlier.to)
			}
		}
		if beyondLuck(streak.Failed, share) && beyondLuck(s.Own.Count(from, to).Failed, share) {
			waits = append(waits, wait{from, to, Unexplained, Setting{}, while("more requests failed than a dead replica explains")})
		}
	}
	return waits
}

// troubledUntil reports whether requests kept failing up to the end of a wait. If they did not, the replica served on, or
// nobody was sent to it, as under the traffic policy Local.
func (s scene) troubledUntil(w wait) bool {
	end := w.to.Add(-s.run.Settle)
	return end <= w.from || slices.ContainsFunc(s.Troubles, func(t judge.Span) bool { return t.From < w.to.Add(-judge.Tolerance) && end <= t.To })
}

// removal returns the change by which the last of the replicas that the i-th injection hit left the endpoints.
func (s scene) removal(i int) (last judge.EndpointChange, ok bool) {
	in, end := s.run.Injections[i], judge.Until(s.run, i)
	var gone []string
	for _, change := range s.Endpoints {
		hit := slices.Contains(in.Replicas, change.Address) && !slices.Contains(gone, change.Address)
		if hit && !change.Joined && in.Inject <= change.At && change.At < end && !s.laterCause(i, change) {
			gone, last = append(gone, change.Address), change
		}
	}
	return last, gone != nil
}

// laterCause reports whether a change is rather the doing of an injection that came after the i-th. A node that is cut off
// loses its replicas whatever else happens.
func (s scene) laterCause(i int, change judge.EndpointChange) bool {
	return change.LostNode == "" && slices.ContainsFunc(s.run.Injections[i+1:], func(later record.Injection) bool {
		harm := harmOf(s.settings.kindOf(later))
		return later.Inject <= change.At && (harm == reconfigures || harm != slows && harm != drops && slices.Contains(later.Replicas, change.Address))
	})
}

// noReplica is the wait for a first endpoint after the last has gone. Removing that sooner would have helped nobody.
func (s scene) noReplica(from, emptied agent.Time) wait {
	w := wait{from, s.To, Restart, s.settings.replicas(), Restart.pending()}
	if i := slices.IndexFunc(s.Endpoints, func(c judge.EndpointChange) bool { return c.Joined && c.At > emptied }); i >= 0 && s.Endpoints[i].At <= s.To {
		w.to, w.caption = s.Endpoints[i].At, until("a replica was ready again")
	}
	return w
}

// restart is the wait for a replica that came back before it had left the endpoints.
func (s scene) restart(from, to agent.Time) []wait {
	if i := slices.IndexFunc(s.Restarts, func(at agent.Time) bool { return at >= from && at < to }); i >= 0 {
		return []wait{{from, s.Restarts[i], Restart, Setting{}, until("the kubelet had restarted the replica")}}
	}
	return nil
}

// staleRules returns the waits for kube-proxy to drop a replica in favour of others, or to add the first.
func (s scene) staleRules() (waits []wait) {
	for _, change := range s.Endpoints {
		if change.Followed == 0 || change.Joined && change.Before > 0 || change.Ready == 0 {
			continue
		}
		w := wait{change.At, change.Followed, Rules, syncPeriod(), until("kube-proxy had updated the nodes' rules")}
		// With no ready endpoint, kube-proxy keeps those that are stopping.
		if i := slices.IndexFunc(s.Endpoints, func(c judge.EndpointChange) bool { return c.Ready == 0 && c.At >= change.At }); i >= 0 {
			w = w.cut(s.Endpoints[i].At)
		}
		parts := w.within(s.settings.longestSync())
		if s.toldToStop(change) {
			parts[0].setting = s.settings.preStop()
		}
		waits = append(waits, parts...)
	}
	return waits
}

// leavingReplicas returns the waits for the removal of each replica that was told to stop. It may exit a moment before.
func (s scene) leavingReplicas() (waits []wait) {
	for _, change := range s.Endpoints {
		if s.toldToStop(change) {
			waits = append(waits, wait{change.At.Add(-slack), change.At, EndpointRemoval, s.settings.preStop(), until("the endpoint was removed")})
		}
	}
	return waits
}

func (s scene) toldToStop(change judge.EndpointChange) bool {
	for i, in := range s.run.Injections {
		hit := len(in.Replicas) == 0 || slices.Contains(in.Replicas, change.Address)
		if hit && !change.Joined && harmOf(s.settings.kindOf(in)) == stops && in.Inject <= change.At && change.At < judge.Until(s.run, i) {
			return true
		}
	}
	return false
}
