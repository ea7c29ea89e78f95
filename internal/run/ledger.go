package run

import (
	"fmt"
	"slices"
	"sync"

	"vlab/internal/agent"
	"vlab/internal/cluster"
	"vlab/internal/journal"
)

// ledger has a run's injections. It keeps those apart that would undo each other, and keeps the journal current.
type ledger struct {
	journal Journal
	cluster cluster.Cluster

	// mu also guards the state of each injection.
	mu sync.Mutex
	// all is in the order of admission, and open has those whose undo is still owed.
	all, open []*injection
}

// admit returns a [void] if the undo of an injection would end another, or the other's would end it.
func (l *ledger) admit(in *injection) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, other := range l.open {
		if what := clash(in, other); what != "" {
			return voidf("%s and %s would both have %s, and the undo of one would end the other", other.fault, in.fault, what)
		}
	}
	l.all, l.open = append(l.all, in), append(l.open, in)
	return l.save()
}

func clash(a, b *injection) (what string) {
	for _, lock := range a.armed.Locks {
		if slices.Contains(b.armed.Locks, lock) {
			return lock
		}
	}
	for _, node := range slices.Concat(a.armed.PowerCycle, b.armed.PowerCycle) {
		if len(a.armed.Actions[node].Undo) > 0 && len(b.armed.Actions[node].Undo) > 0 {
			return fmt.Sprintf("the node %q, which is to reboot", node)
		}
	}
	return ""
}

// close says that nothing is left of an injection.
func (l *ledger) close(in *injection) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.open = slices.DeleteFunc(l.open, func(other *injection) bool { return other == in })
	return l.save()
}

func (l *ledger) save() error {
	var entries []journal.Entry
	for _, in := range l.open {
		entry := journal.Entry{ID: in.id, Undo: map[string][]agent.Action{}}
		for node, actions := range in.armed.Actions {
			if len(actions.Undo) > 0 {
				entry.Undo[l.cluster.Container(node)] = actions.Undo
			}
		}
		if len(entry.Undo) > 0 {
			entries = append(entries, entry)
		}
	}
	if err := l.journal.Save(entries); err != nil {
		return fmt.Errorf("cannot journal the undo: %w", err)
	}
	return nil
}

// update changes the state of an injection.
func (l *ledger) update(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
}

// states returns those of the injections that have been in place, as they are now.
func (l *ledger) states() (states []state) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, in := range l.all {
		if in.InPlace != 0 {
			states = append(states, in.state)
		}
	}
	return states
}

// lastFirst returns the injections whose undo is still owed. A later one may be in the way of an earlier one's undo.
func (l *ledger) lastFirst() []*injection {
	l.mu.Lock()
	defer l.mu.Unlock()
	open := slices.Clone(l.open)
	slices.Reverse(open)
	return open
}
