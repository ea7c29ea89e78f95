//go:build linux

package main

import (
	"context"
	"log/slog"
	"net/netip"
	"slices"
	"sync"
	"time"
)

// link is the network interface that carries the addresses. Its add succeeds on an address already there.
type link interface {
	has(netip.Addr) bool
	add(netip.Addr) error
	remove(netip.Addr) error
	announce(netip.Addr, arpOperation) error
}

// announcer keeps the addresses of its terms on a link, and announces them. It removes only what a term has held:
// as with kube-vip, a Service's address that a killed predecessor left stays on a follower's interface.
type announcer struct {
	link     link
	sabotage sabotage

	mu    sync.Mutex
	terms []*term
	held  []*holding
	sent  int
	// These are for [leakAddress]. putBack is set once an address has gone missing.
	endpoints             []string
	putBack, lostEndpoint bool
}

// A term is one stay in office, under one Lease.
type term struct {
	announcer *announcer
	addresses []netip.Addr
	successor bool // the Lease had an earlier holder
}

// A holding is an address from when a term adds it until none wants it.
type holding struct {
	address   netip.Addr
	successor bool // as of the term that added it
	muted     bool // it is neither announced nor put back
}

func (a *announcer) newTerm() *term {
	a.mu.Lock()
	defer a.mu.Unlock()
	t := &term{announcer: a}
	a.terms = append(a.terms, t)
	return t
}

// hold makes addresses the term's. It announces nothing: that waits for the next tick.
func (t *term) hold(addresses []netip.Addr) {
	a := t.announcer
	a.mu.Lock()
	defer a.mu.Unlock()
	t.addresses = addresses
	a.reconcile()
}

// takeOver notes that the Lease had an earlier holder. Addresses that are already held stay as they are.
func (t *term) takeOver() {
	a := t.announcer
	a.mu.Lock()
	defer a.mu.Unlock()
	t.successor = true
}

// end removes the term's addresses for good, whatever call to hold is still under way.
func (t *term) end() {
	a := t.announcer
	a.mu.Lock()
	defer a.mu.Unlock()
	a.terms = slices.DeleteFunc(a.terms, func(other *term) bool { return other == t })
	if a.leaks() {
		a.held = slices.DeleteFunc(a.held, a.unwanted)
	}
	a.reconcile()
}

// unwanted asks all terms, for Services can share an address.
func (a *announcer) unwanted(h *holding) bool {
	return !slices.ContainsFunc(a.terms, func(t *term) bool { return slices.Contains(t.addresses, h.address) })
}

func (a *announcer) reconcile() {
	for _, h := range a.held {
		if a.unwanted(h) {
			a.remove(h)
		}
	}
	a.held = slices.DeleteFunc(a.held, a.unwanted)
	for _, t := range a.terms {
		for _, address := range t.addresses {
			if !slices.ContainsFunc(a.held, func(h *holding) bool { return h.address == address }) {
				a.add(&holding{address: address, successor: t.successor})
			}
		}
	}
}

func (a *announcer) add(h *holding) {
	slog.Info("adding", "address", h.address)
	logFailure("add", h.address, a.link.add(h.address))
	a.held = append(a.held, h)
	a.sabotageAdded(h)
}

func (a *announcer) remove(h *holding) {
	slog.Info("removing", "address", h.address)
	logFailure("remove", h.address, a.link.remove(h.address))
}

func (a *announcer) announceEvery(ctx context.Context, interval time.Duration) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			a.announce()
		}
	}
}

// announce sends one gratuitous ARP for each held address, and puts back any that has gone missing.
func (a *announcer) announce() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, h := range a.held {
		if !h.muted {
			a.send(h)
		}
	}
}

func (a *announcer) send(h *holding) {
	operation := arpReply
	if a.sent%2 == 1 {
		operation = arpRequest
	}
	a.sent++
	a.putBack = a.putBack || a.sabotage == leakAddress && !a.link.has(h.address)
	logFailure("add", h.address, a.link.add(h.address))
	logFailure("announce", h.address, a.link.announce(h.address, operation))
	a.sabotageAnnounced(h)
}

// logFailure is all the handling that a link's errors get: a fault may take it down, and the next tick tries again.
func logFailure(action string, address netip.Addr, err error) {
	if err != nil {
		slog.Error("cannot "+action, "address", address, "err", err)
	}
}
