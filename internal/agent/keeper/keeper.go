// Package keeper holds the undo and the expiry of each fault on a node. It runs outside vlab's process,
// and the signal that freezes a node spares its sender, so a fault ends whatever becomes of either.
package keeper

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"vlab/internal/agent"
)

// Node is where faults take effect. Calls for different injections may be concurrent.
type Node interface {
	// Perform gets an empty id for an action outside any injection. A Stop or a Continue must be quick,
	// because they wait for each other.
	Perform(id string, a agent.Action) error
	// Mark records on the node that an injection needs its undo, and Unmark removes the record.
	Mark(id string) error
	Unmark(id string) error
}

// Keeper undoes each injection once: on request, at its expiry, or when the keeper is closed.
type Keeper struct {
	node Node

	// signals is held across each Stop and Continue, so that no Stop lands between the choice of whom
	// to resume and the signal. It guards stops, which has the Stops in force by injection.
	signals lock
	stops   map[string][]agent.Action

	mu         sync.Mutex   // never held across a call to node
	injections []*injection // oldest first, with those that have ended
	closed     bool
}

type injection struct {
	id string

	busy    lock           // guards the rest
	undo    []agent.Action // nil once it has succeeded
	marked  bool
	expiry  *time.Timer
	expired bool
}

// lock is a mutex that testing/synctest counts as durably blocking.
type lock chan struct{}

func (l lock) acquire() { l <- struct{}{} }
func (l lock) release() { <-l }

var errClosed = errors.New("the agent is ending, and takes no more actions")

// New returns a keeper with no injections.
func New(node Node) *Keeper {
	return &Keeper{node: node, signals: make(lock, 1), stops: map[string][]agent.Action{}}
}

// Inject puts a fault in place. If an action fails, the rest are left out and the undo is still pending.
func (k *Keeper) Inject(fault agent.Fault) error {
	if err := agent.CheckID(fault.ID); err != nil {
		return err
	}
	in, created := k.acquire(fault.ID)
	defer in.busy.release()
	if !created {
		return fmt.Errorf("injection %s has already been made or undone", in.id)
	}
	if k.isClosed() {
		return errClosed
	}
	if len(fault.Undo) > 0 {
		if err := k.node.Mark(in.id); err != nil {
			return fmt.Errorf("mark injection %s: %w", in.id, err)
		}
		in.undo, in.marked = fault.Undo, true
	}
	// The time counts from when the fault is in place, or as much of it as could be.
	defer func() {
		in.expiry = time.AfterFunc(fault.Expiry, func() {
			in.busy.acquire()
			defer in.busy.release()
			if in.expiry != nil { // or an Undo came between the timer and the lock
				_ = k.revert(in) // what fails stays pending, and Undo reports it
			}
		})
	}()
	for _, action := range fault.Inject {
		if k.isClosed() {
			return errClosed
		}
		if err := k.perform(in, action); err != nil {
			return err
		}
	}
	return nil
}

// Undo ends an injection, and reports whether it had already expired. An undo that fails stays pending.
// An unknown ID is used up, so an Inject that its Undo has overtaken does nothing.
func (k *Keeper) Undo(id string) (expired bool, err error) {
	in, _ := k.acquire(id)
	defer in.busy.release()
	if in.expiry != nil {
		in.expired, in.expiry = !in.expiry.Stop(), nil
	}
	return in.expired, k.revert(in)
}

// Run performs an action that needs no undo.
func (k *Keeper) Run(action agent.Action) error {
	if k.isClosed() {
		return errClosed
	}
	return k.perform(&injection{}, action)
}

// Close undoes what is left, last first, and takes no more. An injection that is half way in stops
// after its current action, and is undone too.
func (k *Keeper) Close() (err error) {
	k.mu.Lock()
	k.closed = true
	injections := k.injections
	k.mu.Unlock()
	for _, in := range slices.Backward(injections) {
		_, failed := k.Undo(in.id)
		err = errors.Join(err, failed)
	}
	return err
}

func (k *Keeper) isClosed() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.closed
}

// acquire finds or creates an injection, and returns it with busy held.
func (k *Keeper) acquire(id string) (in *injection, created bool) {
	k.mu.Lock()
	if i := slices.IndexFunc(k.injections, func(in *injection) bool { return in.id == id }); i >= 0 {
		in = k.injections[i]
		k.mu.Unlock()
		in.busy.acquire()
		return in, false
	}
	defer k.mu.Unlock()
	in = &injection{id: id, busy: make(lock, 1)}
	in.busy.acquire()
	k.injections = append(k.injections, in)
	return in, true
}

// revert tries every action, for a thawed node that is still cut off is better than a frozen one.
func (k *Keeper) revert(in *injection) (err error) {
	if !in.marked {
		return nil
	}
	for _, action := range in.undo {
		err = errors.Join(err, k.perform(in, action))
	}
	if err != nil {
		return err
	}
	in.undo = nil
	k.signals.acquire()
	delete(k.stops, in.id)
	k.signals.release()
	if err := k.node.Unmark(in.id); err != nil {
		return fmt.Errorf("unmark injection %s: %w", in.id, err)
	}
	in.marked = false
	return nil
}
