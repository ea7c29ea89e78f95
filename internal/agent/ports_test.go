package agent

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestPortsAreSkippedWhileTheNATRemembers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ports := &Ports{First: 1, Count: 4}
		wantNext := func(when string, want ...int) {
			t.Helper()
			var got []int
			for range want {
				got = append(got, ports.Next())
			}
			if !slices.Equal(got, want) {
				t.Fatalf("%s: got %v, want %v", when, got, want)
			}
		}
		ports.Skip(2)
		time.Sleep(119 * time.Second)
		wantNext("within two minutes", 1, 3, 4)
		time.Sleep(2 * time.Second)
		wantNext("after two minutes", 1, 2, 3, 4)
		for _, port := range []int{1, 2, 3, 3, 4} {
			ports.Skip(port)
		}
		wantNext("when all have failed", 1, 2, 1)
	})
}

func TestLatestPorts(t *testing.T) {
	ports := &Ports{First: 1, Count: 100}
	for range 40 {
		ports.Next()
	}
	if got := ports.Latest(); len(got) != 32 || got[0] != 9 || got[31] != 40 {
		t.Errorf("after 40 ports: %v", got)
	}
	ports.Retire()
	ports.Skip(41)
	ports.Next()
	if got := ports.Latest(); !slices.Equal(got, []int{42}) {
		t.Errorf("after retiring and skipping: %v", got)
	}
}
