//go:build linux

package main

import (
	"encoding/hex"
	"net/netip"
	"strings"
	"testing"
)

func TestGratuitousARP(t *testing.T) {
	for operation, want := range map[arpOperation]string{
		arpRequest: "0001 0800 06 04 0001 020000000007 c0000209 ffffffffffff c0000209",
		arpReply:   "0001 0800 06 04 0002 020000000007 c0000209 020000000007 c0000209",
	} {
		got := hex.EncodeToString(gratuitousARP(operation, mac{2, 0, 0, 0, 0, 7}, netip.MustParseAddr("192.0.2.9")))
		if got != strings.ReplaceAll(want, " ", "") {
			t.Errorf("operation %d: got %s, want %s", operation, got, want)
		}
	}
}
