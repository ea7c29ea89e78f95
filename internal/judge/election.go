package judge

import (
	"vlab/internal/agent"
	"vlab/internal/record"
)

// election is the history of the Lease. Where vlab's watch was late or blind, the Lease's own count of its
// terms and the nodes' reports of the address fill in.
type election struct {
	run *record.Run
	// writes leaves out the renewals, of which the last was at renewed.
	writes  []write
	renewed agent.Time
	// reports has what each node said of its interface.
	reports map[string][]report
}

// write is a change to the Lease. The watch saw the write before it at previous.
type write struct {
	at, previous agent.Time
	holder       string
	term         *record.Term
	// unseen counts the terms that began and ended between the two.
	unseen int
}

// namesNode is false of a Lease that a healed holder has blanked, or that a fault has given to a thief.
func (w write) namesNode() bool { return w.holder != "" && w.holder != record.Nobody }

func newElection(run *record.Run) *election {
	return &election{run: run, reports: map[string][]report{}}
}

func (el *election) see(e record.Event) {
	switch {
	case e.Claim != nil:
		el.reports[e.From] = append(el.reports[e.From], report{e.At, *e.Claim})
	case e.Lease != nil:
		el.note(write{at: e.At, previous: el.renewed, holder: *e.Lease, term: e.Term})
		el.renewed = e.At
	}
}

func (el *election) note(w write) {
	if len(el.writes) == 0 {
		el.writes = []write{w}
		return
	}
	last, terms := el.writes[len(el.writes)-1], 0
	if last.term != nil && w.term != nil {
		terms = w.term.Number - last.term.Number
	}
	if w.unseen = max(terms, 0); w.namesNode() {
		w.unseen = max(terms-1, 0)
	}
	switch {
	case w.holder != last.holder:
	case terms <= 0:
		return
	default: // it has been out of office
		el.writes = append(el.writes, write{at: w.at})
	}
	el.writes = append(el.writes, w)
}

// reported returns when a node first said, within some time, that it has or lacks the address. It is zero if it did not.
func (el *election) reported(node string, present bool, from, to agent.Time) agent.Time {
	for _, r := range el.reports[node] {
		if r.Present == present && from < r.at && r.at <= to {
			return r.at
		}
	}
	return 0
}

// holderAt returns the node that had the Lease last before an injection.
func (el *election) holderAt(in injection) string {
	holder := el.run.Holder
	for _, w := range el.writes {
		if w.namesNode() && el.run.Marks.Inject <= w.at && w.at < in.Inject {
			holder = w.holder
		}
	}
	return holder
}

// takeover returns when a node other than the holder first had the Lease in an injection, or zero. A node
// adds the address only once it has won, so that is the latest at which it can have.
func (el *election) takeover(in injection) agent.Time {
	holder := el.holderAt(in)
	var times []agent.Time
	for _, w := range el.writes {
		for node := range el.reports {
			if node != holder && w.unseen > 0 {
				times = append(times, el.reported(node, true, w.previous, w.at))
			}
		}
		if w.namesNode() && w.holder != holder {
			if times = append(times, w.at); w.term != nil {
				times = append(times, el.reported(w.holder, true, max(w.term.Acquired, w.previous), w.at.Add(-Tolerance)))
			}
		}
	}
	return earliest(in, times)
}

// earliest returns the first of some times that belongs to an injection, or zero.
func earliest(in injection, times []agent.Time) (first agent.Time) {
	for _, at := range times {
		if in.spans(at) && (first == 0 || at < first) {
			first = at
		}
	}
	return first
}
