package explain

// This file has the waits for the VIP.

import (
	"cmp"
	"slices"

	"vlab/internal/agent"
	"vlab/internal/judge"
	"vlab/internal/phrase"
)

// silentMoves returns the waits for a VIP whose holder clients could not reach. Nothing else mattered to them meanwhile.
func (s scene) silentMoves() (waits []wait) {
	for _, m := range s.Moves {
		if m.Silent && s.settings.fromOutside() {
			waits = append(waits, s.move(m)...)
		}
	}
	return waits
}

// otherMoves returns the waits for a VIP that left a sound node. Its kube-proxy usually forwards on, so a move is
// blamed only if the client was still down when the VIP arrived.
func (s scene) otherMoves() (waits []wait) {
	for _, m := range s.Moves {
		arrived := cmp.Or(m.Claimed, m.Withdrawn, s.run.Injections[m.Injection].Undo)
		if !m.Silent && s.settings.fromOutside() && s.To.Add(judge.Tolerance) >= arrived {
			waits = append(waits, s.move(m)...)
		}
	}
	return waits
}

func (s scene) move(m judge.Move) (waits []wait) {
	// A step that never came was awaited for as long as the old holder was away.
	began, over := s.began(m.Injection), s.over(m.Injection)
	if !m.Shared {
		// Nobody is served through a VIP that has no holder, so the first success ends these waits. A request that is retried,
		// or lasts until TCP repeats its SYN, may succeed although it was sent before.
		served := s.To
		if group := s.run.GroupOf(s.Client); group.Retries == 0 && group.Timeout <= agent.SlowRequest {
			served = s.firstServed(max(began.Add(judge.Tolerance), s.From))
		}
		if served.Add(judge.Tolerance) >= min(cmp.Or(m.Claimed, over), over, s.To) {
			for _, w := range s.handover(m, began, over) {
				waits = append(waits, w.cut(served))
			}
		}
	}
	if s.run.Routed && m.Silent {
		old := phrase.And(m.From)
		text := told(m.Withdrawn, until("the router dropped "+old), while("the router still sent to "+old))
		waits = append(waits, wait{began, cmp.Or(m.Withdrawn, over), Detection, s.settings.route(), text})
	}
	return waits
}

// handover returns the steps by which one node takes the VIP from another.
func (s scene) handover(m judge.Move, began, over agent.Time) []wait {
	successor, waits, elected := cmp.Or(m.To, "another node"), []wait(nil), m.Claimed
	if m.Leased {
		waits, elected = s.election(m, began, over), m.Elected
	} else {
		text := told(m.Claimed, until(successor+" claimed the VIP"), while("no other node claimed the VIP"))
		waits = append(waits, wait{began, cmp.Or(m.Claimed, over), Detection, s.settings.announcer(), text})
	}
	switch {
	case elected == 0:
		return waits
	case s.run.Routed:
		text := told(m.Announced, until(successor+" advertised the VIP"), while(successor+" did not advertise the VIP"))
		return append(waits, wait{elected, cmp.Or(m.Announced, over), Announcement, Setting{}, text})
	}
	text := told(m.Claimed, until(successor+" added the address"), while(successor+" did not add the address"))
	if waits = append(waits, wait{elected, cmp.Or(m.Claimed, over), Address, Setting{}, text}); m.Claimed == 0 {
		return waits
	}
	interval := s.settings.balancer("arp_interval")
	text = told(m.Announced, until(successor+" announced the VIP"), while(successor+" did not announce the VIP"))
	return append(waits, wait{m.Claimed, cmp.Or(m.Announced, over), Announcement, interval, text}.within(durationOf(interval)+slack)...)
}

// election returns the wait for a Lease to be free, and that for a node to take it.
func (s scene) election(m judge.Move, began, over agent.Time) []wait {
	lease, retry, won := s.settings.balancer("lease_duration"), s.settings.balancer("retry_period"), cmp.Or(m.Elected, over)
	text := told(m.Elected, until(cmp.Or(m.To, "another node")+" won the Lease"), while("no other node won the Lease"))
	free := wait{began, cmp.Or(m.Renewed, began).Add(durationOf(lease)), Detection, lease, until("the Lease expired")}
	switch {
	case m.Released != 0 && m.Released <= s.To && (m.Renewed == m.Released || m.Released < free.to):
		free.to, free.setting, free.caption = m.Released, Setting{}, until("the Lease was released")
	case durationOf(lease) == 0:
		free.to, free.caption = won, text
	case free.to > won:
		free.to, free.caption = won, told(m.Elected, text, while("the Lease had not expired"))
	}
	return append([]wait{free}, wait{free.to, won, Election, retry, text}.within(longestElection(durationOf(retry))+judge.Tolerance)...)
}

// gaps returns the other times in which the VIP had no proper holder. A node's kube-proxy serves a VIP that its interface
// has lost, so a gap is blamed only where the client got nothing at all.
func (s scene) gaps() (waits []wait) {
	if !s.settings.fromOutside() {
		return nil
	}
	for _, gap := range s.Gaps {
		from, to := max(gap.From, s.From), min(gap.To, s.To)
		for streak, failing := range s.failures() {
			throughout := failing.From <= from.Add(judge.Tolerance) && failing.To >= to.Add(-judge.Tolerance) && to.Sub(from) > 2*judge.Tolerance
			if throughout || beyondLuck(streak.Failed, 0.5) {
				waits = append(waits, wait{max(from, failing.From), min(to, failing.To), Unclaimed, Setting{}, while(gap.String())})
			}
		}
	}
	return waits
}

// gapsAfterALoss is [scene.gaps] if a holder fell silent. Only then can they be told from the steps of a graceful move.
func (s scene) gapsAfterALoss() []wait {
	if slices.ContainsFunc(s.Moves, func(m judge.Move) bool { return m.Silent }) {
		return s.gaps()
	}
	return nil
}

// began returns when the i-th injection began to hurt. It also catches the requests that were under way.
func (s scene) began(i int) agent.Time {
	inject := s.run.Injections[i].Inject
	if i == 0 {
		return min(s.From, inject)
	}
	for _, failing := range s.failures() {
		if inject.Add(-judge.Tolerance) <= failing.From && failing.From < inject {
			return failing.From
		}
	}
	return inject
}

// over returns when the i-th injection was undone, or gave way to the next.
func (s scene) over(i int) agent.Time {
	return min(cmp.Or(s.run.Injections[i].Undone, s.To), judge.Until(s.run, i))
}

// firstServed returns when the client first sent a request that succeeded, from some time on.
func (s scene) firstServed(from agent.Time) agent.Time {
	if i := slices.IndexFunc(s.Own, func(streak judge.Streak) bool { return streak.Served > 0 && streak.First >= from }); i >= 0 {
		return s.Own[i].First
	}
	return s.To
}
