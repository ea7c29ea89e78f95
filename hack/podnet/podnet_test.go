//go:build linux

package main

import (
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

func TestDiesAfterFiveFailuresInARow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		var seconds []int
		err := maintain(nil, func(networks) error {
			seconds = append(seconds, int(time.Since(start).Seconds()))
			if len(seconds) == attempts {
				return nil
			}
			return syscall.ENETUNREACH
		})
		if want := []int{10, 10, 11, 13, 16, 20, 20, 21, 23, 26}; !slices.Equal(seconds, want) {
			t.Errorf("it tried at %v s, want %v", seconds, want)
		}
		if lived := time.Since(start); !errors.Is(err, syscall.ENETUNREACH) || lived != 30*time.Second {
			t.Errorf("it died after %s of %v", lived, err)
		}
	})
}

func TestOnlyChangesAreSent(t *testing.T) {
	const (
		joined = `{"metadata": {"name": "a"}, "status": {"addresses": [{"type": "InternalIP", "address": "172.18.0.2"}]}`
		ranged = joined + `, "spec": {"podCIDRs": ["10.244.1.0/24"]}}`
		events = `{"type": "ADDED", "object": ` + joined + `}}
			{"type": "MODIFIED", "object": ` + ranged + `}
			{"type": "MODIFIED", "object": ` + ranged + `}
			{"type": "DELETED", "object": ` + ranged + `}`
	)
	updates := make(chan networks, 4)
	if err := (networks{}).read(strings.NewReader(events), updates); !errors.Is(err, io.EOF) || len(updates) != 2 {
		t.Fatalf("%d updates, and then %v", len(updates), err)
	}
	for _, want := range []networks{{"a": {{netip.MustParsePrefix("10.244.1.0/24"), netip.MustParseAddr("172.18.0.2")}}}, {}} {
		if got := <-updates; !maps.EqualFunc(got, want, slices.Equal) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestEachFamilyHasARangeARouteAndAGateway(t *testing.T) {
	var n node
	err := json.Unmarshal([]byte(`{"spec": {"podCIDRs": ["10.244.1.0/24", "fd00:10:244:1::/64"]}, "status": {"addresses": [
		{"type": "Hostname", "address": "a"}, {"type": "InternalIP", "address": "fd01::2"}, {"type": "InternalIP", "address": "172.18.0.2"}]}}`), &n)
	got, ok := n.network()
	if err != nil || !ok || got[0].gateway.String() != "172.18.0.2" || got[1].gateway.String() != "fd01::2" {
		t.Fatalf("got %v, %t, %v", got, ok, err)
	}
	const want = `"ranges": [[{"subnet": "10.244.1.0/24"}], [{"subnet": "fd00:10:244:1::/64"}]], "routes": [{"dst": "0.0.0.0/0"}, {"dst": "::/0"}]`
	if text := got.config(); !strings.Contains(text, want) || !json.Valid([]byte(text)) {
		t.Errorf("the configuration is %s", text)
	}
	n.Status.Addresses = n.Status.Addresses[:2]
	if got, ok := n.network(); ok {
		t.Errorf("without an IPv4 address, got %v", got)
	}
}
