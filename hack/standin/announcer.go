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

// announcer keeps addresses on a link and announces them. It removes only what it has held itself:
// as with kube-vip, the address of a killed predecessor stays on a follower's interface.
type announcer struct {
	link link

	mu       sync.Mutex
	held     []netip.Addr
	resigned bool
	sent     int
}

// hold makes addresses the held ones. It announces nothing: that waits for the next tick.
func (a *announcer) hold(addresses []netip.Addr) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.resigned {
		a.replace(addresses)
	}
}

// resign removes the held addresses for good, whatever call to hold is still under way.
func (a *announcer) resign() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.resigned = true
	a.replace(nil)
}

func (a *announcer) replace(addresses []netip.Addr) {
	// Services can share an address.
	addresses = slices.Compact(slices.SortedFunc(slices.Values(addresses), netip.Addr.Compare))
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
