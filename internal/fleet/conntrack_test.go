package fleet

import (
	"maps"
	"net/netip"
	"testing"
)

func TestTranslations(t *testing.T) {
	const dump = `tcp      6 86399 ESTABLISHED src=172.19.0.5 dst=172.19.255.250 sport=11003 dport=80 src=10.244.1.2 dst=172.19.0.3 sport=8080 dport=51170 [ASSURED] mark=0 use=1
tcp      6 86100 ESTABLISHED src=172.19.0.6 dst=172.19.255.250 sport=11003 dport=80 src=10.244.1.3 dst=172.19.0.3 sport=8080 dport=51171 [ASSURED] mark=0 use=1
tcp      6 119 SYN_SENT src=172.19.0.5 dst=172.19.255.250 sport=11002 dport=80 [UNREPLIED] src=10.244.2.2 dst=172.19.0.3 sport=8080 dport=51172 mark=0 use=1
tcp      6 97 TIME_WAIT src=172.19.0.5 dst=172.19.255.250 sport=11001 dport=80 src=10.244.2.3 dst=172.19.0.3 sport=8080 dport=51173 [ASSURED] mark=0 use=1
conntrack v1.4.7 (conntrack-tools): 4 flow entries have been shown.
`
	got := translations(dump, []netip.AddrPort{netip.MustParseAddrPort("172.19.0.5:11002"), netip.MustParseAddrPort("172.19.0.5:11003")})
	if !maps.Equal(got, map[string]bool{"10.244.1.2": true, "10.244.2.2": true}) {
		t.Errorf("in use: %v", got)
	}
}
