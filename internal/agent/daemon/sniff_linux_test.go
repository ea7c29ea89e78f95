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

func TestARP(t *testing.T) {
	vip, own := netip.MustParseAddr("172.18.255.250"), netip.MustParseAddr("172.18.0.5")
	mac := net.HardwareAddr{2, 0x42, 0xac, 0x12, 0, 3}
	packet := func(op byte, sender, target netip.Addr) []byte {
		return slices.Concat([]byte{0, 1, 8, 0, 6, 4, 0, op}, mac, sender.AsSlice(), make([]byte, 6), target.AsSlice())
	}
	q := arp{inquiry{vip, own, mac}}
	for name, c := range map[string]struct {
		packet []byte
		as     meaning
		reply  bool
	}{
		"a gratuitous reply":   {packet(2, vip, vip), announcing, true},
		"a gratuitous request": {packet(1, vip, vip), announcing, false},
		"an answer":            {packet(2, vip, own), answering, true},
		"a question":           {packet: packet(1, own, vip)},
		"a short packet":       {packet: packet(2, vip, vip)[:20]},
	} {
		if claim, as := q.read(frame{payload: c.packet}); as != c.as || as != unrelated && claim != (agent.ARP{MAC: mac.String(), Reply: c.reply}) {
			t.Errorf("%s is %+v with the meaning %d, want %d", name, claim, as, c.as)
		}
	}
	if got := q.question().payload; !slices.Equal(got, packet(1, own, vip)) {
		t.Errorf("the question is % x", got)
	}
}

func TestNDP(t *testing.T) {
	const vip, own, all = "fd00::ffff:fffa", "fd00::5", "ff02::1"
	sender, named := net.HardwareAddr{2, 0, 0, 0, 0, 1}, net.HardwareAddr{2, 0, 0, 0, 0, 2}
	ip := func(text string) []byte { return netip.MustParseAddr(text).AsSlice() }
	packet := func(kind byte, from, to, target string, options ...byte) []byte {
		return slices.Concat([]byte{0x60, 5: byte(24 + len(options)), 58, 255}, ip(from), ip(to), []byte{kind, 7: 0}, ip(target), options)
	}
	option, nonce := append([]byte{2, 1}, named...), []byte{14, 2, 15: 0}
	forwarded := packet(136, vip, all, vip)
	forwarded[7]--
	q := ndp{inquiry{netip.MustParseAddr(vip), netip.MustParseAddr(own), sender}}
	for name, c := range map[string]struct {
		packet []byte
		as     meaning
		mac    net.HardwareAddr
	}{
		"an advertisement to all":     {packet(136, "fe80::1", all, vip, option...), announcing, named},
		"one without an option":       {packet(136, vip, all, vip), announcing, sender},
		"one with another before":     {packet(136, vip, all, vip, append(nonce, option...)...), announcing, named},
		"one with an empty option":    {packet(136, vip, all, vip, make([]byte, 8)...), announcing, sender},
		"one with a cut option":       {packet(136, vip, all, vip, nonce[:8]...), announcing, sender},
		"an answer":                   {packet(136, vip, own, vip, option...), answering, named},
		"an answer to another":        {packet: packet(136, vip, "fd00::6", vip, option...)},
		"one for another address":     {packet: packet(136, vip, all, "fd00::6", option...)},
		"one that was forwarded":      {packet: forwarded},
		"a short one":                 {packet: packet(136, vip, all, vip)[:60]},
		"a probe for a duplicate":     {packet: packet(135, "::", "ff02::1:ffff:fffa", vip)},
		"a solicitation from the VIP": {packet: packet(135, vip, "ff02::1:ff00:5", own)},
		"our own question":            {packet: q.question().payload},
	} {
		if claim, as := q.read(frame{from: sender, payload: c.packet}); as != c.as || as != unrelated && claim.MAC != c.mac.String() {
			t.Errorf("%s is %+v with the meaning %d, want %d", name, claim, as, c.as)
		}
	}
}

// A kernel answers only a question whose checksum and group are right.
func TestAKernelAnswersTheSolicitation(t *testing.T) {
	if !inOwnNetwork(t) {
		return
	}
	const mac = "02:00:00:00:00:02"
	configure(t, `link add eth0 type veth peer name far address `+mac+`
		link set far up
		link set eth0 up
		address add 2001:db8::1/64 dev eth0 nodad
		address add 2001:db8::abcd:fffa/64 dev far nodad`)
	next, _ := converse(t, nil, agent.Call{Sniff: "2001:db8::abcd:fffa"})
	m := next()
	if m.Reply != nil && m.Reply.Error == "" {
		m = next()
	}
	if !m.IPv6 || m.Answer == nil || *m.Answer != (agent.Answer{MAC: mac, Present: true}) {
		t.Errorf("it reported %+v", m)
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
