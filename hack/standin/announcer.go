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
	add(netip.Addr) error
	remove(netip.Addr) error
	announce(netip.Addr, arpOperation) error
}

// announcer keeps the addresses of its terms on a link, and announces them. It removes only what a term has held:
// as with kube-vip, a Service's address that a killed predecessor left stays on a follower's interface.
type announcer struct {
	link link

	mu    sync.Mutex
	terms []*term
	held  []netip.Addr
	sent  int
}

// A term is one stay in office, under one Lease.
type term struct {
	announcer *announcer
	addresses []netip.Addr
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

// end removes the term's addresses for good, whatever call to hold is still under way.
func (t *term) end() {
	a := t.announcer
	a.mu.Lock()
	defer a.mu.Unlock()
	a.terms = slices.DeleteFunc(a.terms, func(other *term) bool { return other == t })
	a.reconcile()
}

func (a *announcer) reconcile() {
	var addresses []netip.Addr
	for _, t := range a.terms {
		addresses = append(addresses, t.addresses...)
	}
	// Services can share an address.
	slices.SortFunc(addresses, netip.Addr.Compare)
	addresses = slices.Compact(addresses)
	for _, address := range a.held {
		if !slices.Contains(addresses, address) {
			slog.Info("removing", "address", address)
			logFailure("remove", address, a.link.remove(address))
		}
	}
	for _, address := range addresses {
		if !slices.Contains(a.held, address) {
			slog.Info("adding", "address", address)
			logFailure("add", address, a.link.add(address))
		}
	}
	a.held = addresses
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
	for _, address := range a.held {
		operation := arpReply
		if a.sent%2 == 1 {
			operation = arpRequest
		}
		a.sent++
		logFailure("add", address, a.link.add(address))
		logFailure("announce", address, a.link.announce(address, operation))
	}
}

// logFailure is all the handling that a link's errors get: a fault may take it down, and the next tick tries again.
func logFailure(action string, address netip.Addr, err error) {
	if err != nil {
		slog.Error("cannot "+action, "address", address, "err", err)
	}
}
