package daemon

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"vlab/internal/agent"
)

func TestParseARP(t *testing.T) {
	vip, other := netip.MustParseAddr("172.18.255.250"), netip.MustParseAddr("172.18.0.5")
	mac := net.HardwareAddr{2, 0x42, 0xac, 0x12, 0, 3}
	packet := func(op byte, sender, target netip.Addr) []byte {
		return slices.Concat([]byte{0, 1, 8, 0, 6, 4, 0, op}, mac, sender.AsSlice(), make([]byte, 6), target.AsSlice())
	}
	if frame, _, ok := parseARP(packet(2, vip, vip), vip); !ok || frame != (agent.ARP{MAC: "02:42:ac:12:00:03", Reply: true}) {
		t.Errorf("a gratuitous reply: %+v, %v", frame, ok)
	}
	if frame, _, ok := parseARP(packet(1, vip, vip), vip); !ok || frame.Reply {
		t.Errorf("a gratuitous request: %+v, %v", frame, ok)
	}
	if _, _, ok := parseARP(packet(1, other, vip), vip); ok {
		t.Error("asking for the VIP is no claim")
	}
	if _, _, ok := parseARP(packet(2, vip, vip)[:20], vip); ok {
		t.Error("a short packet is no claim")
	}
	if _, target, _ := parseARP(packet(2, vip, other), vip); target != other {
		t.Errorf("an answer is for %s, want %s", target, other)
	}
	if got := whoHas(vip, mac, other); !slices.Equal(got, packet(1, other, vip)) {
		t.Errorf("the question is % x", got)
	}
}

func TestRollCall(t *testing.T) {
	// A dot is a question, and a letter an answer from that MAC.
	for exchange, want := range map[string]string{
		".a.a.a":      "1+a",
		".a...a.a":    "1+a",
		".a.a....":    "1+a 3-a",
		".a....a":     "1+a 1-a 6+a",
		".ab.b.b.b.b": "1+a 2+b 1-a",
	} {
		var got []string
		roll := newRollCall(func(at agent.Time, a agent.Answer) {
			got = append(got, fmt.Sprint(at)+map[bool]string{true: "+", false: "-"}[a.Present]+a.MAC)
		})
		for at, step := range exchange {
			if step == '.' {
				roll.asking()
			} else {
				roll.answered(string(step), agent.Time(at))
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: reported %q, want %s", exchange, got, want)
		}
	}
}
