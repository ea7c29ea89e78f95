package predict

// Deletion returns the model of a Lease that is deleted. The holder makes it anew within R, unless a
// candidate looks first. Then the holder is refused until it gives up.
func Deletion(s Situation) Model {
	t := *s.Timers
	m := Model{LongestHeal: longestHeal(s)}
	m.lastAtLeast(refused(t).high + t.ARP)
	m.count("holder_changes", 0, min(s.Candidates, 1))
	m.time("double_claim", between(0, refused(t).high))
	m.time("unclaimed", span{})
	m.Unmodelled = "whether the Lease moves is a race"
	return m
}

// Theft returns the model of a Lease that is given to nobody. It is as fresh as a renewal, and the
// holder is refused until it gives up.
func Theft(s Situation) Model {
	s.Holder, s.Hold = true, 0 // no undo gives the Lease back
	t := *s.Timers
	takeover := exactly(t.Lease).plus(twoPolls(t, s.Candidates))
	m, ok := moving(s, func(Situation) span { return takeover })
	if !ok {
		return m
	}
	// The old holder starts its own count when it has given up, and can be in time for an unlucky candidate.
	if refused(t).low+t.Lease < takeover.high {
		m.Moves = false
		m.lastAtLeast(m.Longest)
	}
	m.count("holder_changes", 0, 1)
	m.time("double_claim", overlap(refused(t), takeover))
	m.time("unclaimed", vacancy(refused(t), takeover))
	m.forwarded(s)
	return m
}
