package daemon

import (
	"bytes"
	"context"
	"errors"
	"net/netip"
	"regexp"
	"slices"
	"testing"
	"testing/synctest"
)

// Each dump has shop/web with two endpoints, beside Services whose names and addresses are much like its own.
const (
	iptablesDump = `*nat
:KUBE-SVC-AAAAAAAAAAAAAAAA - [0:0]
-A KUBE-SEP-STOPPINGSTOPPING -p tcp -m comment --comment "shop/web:http" -m tcp -j DNAT --to-destination 10.244.9.9:8080
-A KUBE-SERVICES -d 10.96.0.10/32 -p tcp -m comment --comment "shop/web:http cluster IP" -m tcp --dport 80 -j KUBE-SVC-AAAAAAAAAAAAAAAA
-A KUBE-SVC-AAAAAAAAAAAAAAAA ! -s 10.244.0.0/16 -d 10.96.0.10/32 -p tcp -m comment --comment "shop/web:http cluster IP" -m tcp --dport 80 -j KUBE-MARK-MASQ
-A KUBE-SVC-AAAAAAAAAAAAAAAA -m comment --comment "shop/web:http -> 10.244.1.2:8080" -m statistic --mode random --probability 0.50000000000 -j KUBE-SEP-A1
-A KUBE-SVC-AAAAAAAAAAAAAAAA -m comment --comment "shop/web:http -> 10.244.2.171:8080" -j KUBE-SEP-A2
-A KUBE-SVC-BBBBBBBBBBBBBBBB -m comment --comment "shop/web-2 -> 10.244.1.3:8080" -j KUBE-SEP-B1
-A KUBE-SVL-CCCCCCCCCCCCCCCC -m comment --comment "my-shop/web:http -> 10.244.1.4:8080" -j KUBE-SEP-C1
COMMIT
`
	// Here a rule goes to a chain for each endpoint.
	nftChains = `table ip kube-proxy {
	map service-ips {
		type ipv4_addr . inet_proto . inet_service : verdict
		elements = { 10.96.0.10 . tcp . 80 : goto service-AAAAAAAA-shop/web/tcp/http,
			     10.96.0.1 . tcp . 80 : goto service-BBBBBBBB-shop/web-2/tcp/ }
	}

	chain endpoint-STOPPING-shop/web/tcp/http__10.244.9.9/8080 {
		ip saddr 10.244.9.9 jump mark-for-masquerade
		meta l4proto tcp dnat to 10.244.9.9:8080
	}

	chain service-AAAAAAAA-shop/web/tcp/http {
		ip daddr 10.96.0.10 tcp dport 80 ip saddr != 10.244.0.0/16 jump mark-for-masquerade
		numgen random mod 2 vmap { 0 : goto endpoint-A1A1A1A1-shop/web/tcp/http__10.244.1.2/8080, 1 : goto endpoint-A2A2A2A2-shop/web/tcp/http__10.244.2.171/8080 }
	}

	chain service-BBBBBBBB-shop/web-2/tcp/ {
		numgen random mod 1 vmap { 0 : goto endpoint-B1B1B1B1-shop/web-2/tcp/__10.244.1.3/8080 }
	}

	chain local-CCCCCCCC-my-shop/web/tcp/http {
		numgen random mod 1 vmap { 0 : goto endpoint-C1C1C1C1-my-shop/web/tcp/http__10.244.1.4/8080 }
	}
}
`
	// Here the Service's chain translates by itself.
	nftMaps = `table ip kube-proxy {
	chain service-AAAAAAAA-shop/web/tcp/http {
		ip daddr 10.96.0.10 ip saddr != 10.244.0.0/16 jump mark-for-masquerade
		meta l4proto tcp dnat ip to numgen random mod 2 map { 0 : 10.244.1.2 . 8080, 1 : 10.244.2.171 . 8080 }
	}

	chain service-BBBBBBBB-shop/web-2/tcp/ {
		meta l4proto tcp dnat to 10.244.1.3:8080
	}

	chain local-CCCCCCCC-my-shop/web/tcp/http {
		meta l4proto tcp dnat to 10.244.1.4:8080
	}
}
`
	ipvsDump = `IP Virtual Server version 1.2.1 (size=4096)
Prot LocalAddress:Port Scheduler Flags
  -> RemoteAddress:Port Forward Weight ActiveConn InActConn
TCP  0A600001:0050 rr
  -> 0AF40103:1F90      Masq    1      0          0
TCP  0A60000A:0050 rr persistent 10800000 FFFFFFFF
  -> 0AF40102:1F90      Masq    1      0          12
  -> 0AF40909:1F90      Masq    0      3          1
  -> 0AF402AB:1F90      Masq    1      2          0
TCP  [fd00:0000:0000:0000:0000:0000:0000:000a]:0050 rr
  -> [fd00:0000:0000:0000:0000:0000:0001:0002]:1F90      Masq    1      0          0
UDP  0A600064:0050 rr
  -> 0AF40104:1F90      Masq    1      0          0
`
)

func TestAddressesInRules(t *testing.T) {
	ip := netip.MustParseAddr
	services := map[service][]string{
		{"shop/web", ip("10.96.0.10")}:     {"10.244.1.2", "10.244.2.171"},
		{"shop/web-2", ip("10.96.0.1")}:    {"10.244.1.3"},
		{"my-shop/web", ip("10.96.0.100")}: {"10.244.1.4"},
		{"shop/we", ip("10.96.0.0")}:       nil,
	}
	for name, form := range map[string]struct {
		find func(string, service) []string
		dump string
	}{
		"iptables":           {inIPTables, iptablesDump},
		"nftables in chains": {inNFTables, nftChains},
		"nftables in maps":   {inNFTables, nftMaps},
		"IPVS":               {inIPVS, ipvsDump},
	} {
		for service, want := range services {
			if got := form.find(form.dump, service); !slices.Equal(got, want) {
				t.Errorf("%s: %s has %q, want %q", name, service.name, got, want)
			}
			if got := form.find("", service); got != nil {
				t.Errorf("%s: without any rule, %s has %q", name, service.name, got)
			}
		}
	}
}

func TestIPv6AddressesInRules(t *testing.T) {
	web := service{"shop/web", netip.MustParseAddr("fd00::a")}
	chain := func(rule string) string {
		return "\tchain service-AAAAAAAA-shop/web/tcp/http {\n\t\tip6 daddr fd00::a tcp dport 80 jump mark-for-masquerade\n\t\t" + rule + "\n\t}\n"
	}
	for name, got := range map[string][]string{
		"iptables":           inIPTables(`-A KUBE-SVC-AAAAAAAAAAAAAAAA -m comment --comment "shop/web:http -> [fd00::1:2]:8080" -j KUBE-SEP-A1`, web),
		"nftables in chains": inNFTables(chain("numgen random mod 1 vmap { 0 : goto endpoint-A1A1A1A1-shop/web/tcp/http__fd00..1.2/8080 }"), web),
		"nftables in maps":   inNFTables(chain("meta l4proto tcp dnat ip6 to numgen random mod 1 map { 0 : fd00::1:2 . 8080 }"), web),
		"nftables directly":  inNFTables(chain("meta l4proto tcp dnat to [fd00::1:2]:8080"), web),
		"IPVS":               inIPVS(ipvsDump, web),
	} {
		if !slices.Equal(got, []string{"fd00::1:2"}) {
			t.Errorf("%s: found %q", name, got)
		}
	}
}

func TestRulesThatCannotBeReadAreReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out bytes.Buffer
		ctx, stop := context.WithCancel(t.Context())
		reads := 0
		newDaemon(&out, nil).reportRules(ctx, nil, func() ([]string, error) {
			if reads++; reads < 5 {
				return nil, errors.New("no such table")
			}
			stop()
			return []string{"10.0.0.1"}, nil
		})
		if !regexp.MustCompile(`^.*"unreadable":"no such table"}\n.*"rules":\["10.0.0.1"\]}\n$`).Match(out.Bytes()) {
			t.Errorf("it reported:\n%s", &out)
		}
	})
}
