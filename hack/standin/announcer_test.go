//go:build linux

package main

import (
	"net/netip"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

type frame struct {
	at        time.Duration
	operation arpOperation
}

type fakeLink struct {
	start     time.Time
	addresses []netip.Addr
	frames    []frame
}

func (l *fakeLink) has(address netip.Addr) bool { return slices.Contains(l.addresses, address) }

func (l *fakeLink) add(address netip.Addr) error {
	if !slices.Contains(l.addresses, address) {
		l.addresses = append(l.addresses, address)
	}
	return nil
}

func (l *fakeLink) remove(address netip.Addr) error {
	l.addresses = slices.DeleteFunc(l.addresses, func(a netip.Addr) bool { return a == address })
	return nil
}

func (l *fakeLink) announce(_ netip.Addr, operation arpOperation) error {
	l.frames = append(l.frames, frame{time.Since(l.start), operation})
	return nil
}

func addrs(texts ...string) []netip.Addr {
	var addresses []netip.Addr
	for _, text := range texts {
		addresses = append(addresses, netip.MustParseAddr(text))
	}
	return addresses
}

func TestAnnouncementsKeepThePhaseOfTheProcess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		nic := &fakeLink{start: time.Now()}
		vips := &announcer{link: nic}
		go vips.announceEvery(t.Context(), 3*time.Second)

		time.Sleep(4 * time.Second)
		office := vips.newTerm()
		office.hold(addrs("192.0.2.1", "192.0.2.1"))
		time.Sleep(9 * time.Second)
		office.end()
		time.Sleep(9 * time.Second)

		want := []frame{{6 * time.Second, arpReply}, {9 * time.Second, arpRequest}, {12 * time.Second, arpReply}}
		if !slices.Equal(nic.frames, want) {
			t.Errorf("got %v, want %v", nic.frames, want)
		}
	})
}

func TestAddressesOnTheLink(t *testing.T) {
	const leftover, first, second = "192.0.2.9", "192.0.2.1", "192.0.2.2"
	nic := &fakeLink{addresses: addrs(leftover)}
	vips := &announcer{link: nic}
	office, other := vips.newTerm(), vips.newTerm()
	check := func(when string, want ...string) {
		t.Helper()
		if !slices.Equal(nic.addresses, addrs(want...)) {
			t.Fatalf("%s: got %v, want %v", when, nic.addresses, want)
		}
	}

	office.hold(addrs(first, second))
	check("holding two", leftover, first, second)
	office.hold(addrs(second))
	check("holding one", leftover, second)
	nic.addresses = addrs(leftover)
	vips.announce()
	check("a tick after someone removed it", leftover, second)
	other.hold(addrs(second))
	office.end()
	check("while another term shares it", leftover, second)
	other.end()
	check("after both terms", leftover)
	office.hold(addrs(first))
	check("holding after the end", leftover)
}
