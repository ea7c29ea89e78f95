package kubevip

import (
	"net/netip"
	"testing"
	"time"
)

func TestAListOfPeersIsShownUpToItsFirstPassword(t *testing.T) {
	for list, want := range map[string]string{
		"":                                    none,
		"10.0.0.1:65001::false":               `"10.0.0.1:65001::false"`,
		"10.0.0.1:65001,10.0.0.2:65002:a,b:c": `"10.0.0.1:65001,10.0.0.2:65002:(sensitive)"`,
		"[fd00::1]:65001::true":               `"[fd00::1]:65001::true"`,
		"[fd00::1]:65001:secret/mpbgp_ipv4=":  `"[fd00::1]:65001:(sensitive)"`,
		"unnumbered:eth1:65001:secret":        `"unnumbered:eth1:65001:(sensitive)"`,
	} {
		if got := showPeers(setting{text: list}); got != want {
			t.Errorf("%q is shown as %s, want %s", list, got, want)
		}
	}
}

func TestBFDIsReadAsKubeVIPAndGoBGPDo(t *testing.T) {
	const µs = time.Microsecond
	for field, want := range map[string]bfdTimers{
		"":                     {},
		"false;1;1;1":          {},
		"true;;;":              {300 * µs, 300 * µs, 3},
		"true;0;0;0":           {time.Second, time.Second, 3},
		"true;200000;100000;5": {200 * time.Millisecond, 100 * time.Millisecond, 5},
	} {
		if got, err := parsePeers("[fd00::1]:1:::::" + field)[0].bfd(); got != want || err != nil {
			t.Errorf("%q: got %v, %v, want %v", field, got, err, want)
		}
	}
	for _, field := range []string{"true", "yes;1;1;1", "true;1ms;1;1", "true;1;1;256", "false;-1;1;1"} {
		if _, err := parsePeers("a:1:::::" + field)[0].bfd(); err == nil {
			t.Errorf("%q is accepted", field)
		}
	}
}

func TestTheRoutersEntry(t *testing.T) {
	bfd := bfdTimers{time.Second, 300 * time.Millisecond, 4}
	for want, got := range map[string]string{
		"10.0.0.1:64512::false":                          peerAt(netip.MustParseAddr("10.0.0.1"), 64512, bfdTimers{}),
		"[fd00::1]:64512::false:::true;1000000;300000;4": peerAt(netip.MustParseAddr("fd00::1"), 64512, bfd),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
