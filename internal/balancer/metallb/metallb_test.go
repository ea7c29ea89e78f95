package metallb

import (
	"net/netip"
	"slices"
	"testing"
	"time"

	"vlab/internal/agent"
	"vlab/internal/cluster"
	"vlab/internal/predict"
)

func fourNodes() (in Install, c cluster.Cluster) {
	in.Nodes = []string{"a", "b", "c", "d"}
	for _, node := range in.Nodes {
		c.Members = append(c.Members, cluster.Node{Name: node, Container: "lab-" + node})
	}
	in.Speakers = in.Nodes
	return in, c
}

// The orders are those of sha256sum, for NAME#172.18.255.248 and NAME#fd00::5.
func TestSuccession(t *testing.T) {
	in, c := fourNodes()
	v4, v6 := netip.MustParseAddr("172.18.255.248"), netip.MustParseAddr("fd00::5")
	for _, test := range []struct {
		addresses []netip.Addr
		want      []string
	}{{[]netip.Addr{v4}, []string{"a", "d", "b", "c"}}, {[]netip.Addr{v6}, []string{"d", "c", "a", "b"}}, {[]netip.Addr{v4, v6}, []string{"a", "d", "b", "c"}}} {
		if in.Addresses = test.addresses; !slices.Equal(in.Succession(c), test.want) {
			t.Errorf("%v: got %v", test.addresses, in.Succession(c))
		}
	}
}

func TestEveryNodeCanBeTheHolder(t *testing.T) {
	var among []netip.Addr
	for last := range byte(100) {
		among = append(among, netip.AddrFrom4([4]byte{172, 18, 255, last}))
	}
	in, c := fourNodes()
	for _, in.Holder = range in.Nodes {
		in.Addresses = []netip.Addr{{}, netip.MustParseAddr("fd00::5")}
		ip, found := in.AddressForHolder(c, among)
		if in.Addresses[0] = ip; !found || in.Succession(c)[0] != in.Holder {
			t.Errorf("%s gives %v, not %q first", ip, in.Succession(c), in.Holder)
		}
	}
	if ip, found := in.AddressForHolder(c, nil); found {
		t.Errorf("got %s from none", ip)
	}
}

func losing(nodes ...string) predict.Situation {
	in, _ := fourNodes()
	return predict.Situation{
		Balancer: Layer2{in, LAN()}, Nodes: nodes, Holder: nodes[0] == "a", Candidates: 2, Quorum: true, OutsideClients: true,
		Client: agent.Load{Every: 20 * time.Millisecond, Timeout: time.Second},
	}
}

func TestModels(t *testing.T) {
	for name, test := range map[string]struct {
		model     predict.Model
		metric    string
		low, high float64
	}{
		"one lost speaker":            {predict.ZoneLoss(losing("a")), "outage", 5, 9.4},
		"a lost node without speaker": {predict.ZoneLoss(losing("a", "e")), "outage", 5, 9.4},
		"two lost speakers":           {predict.ZoneLoss(losing("a", "b")), "outage", 12.381, 23.781},
		"a link that comes back":      {predict.LinkDown(losing("a")), "unclaimed", 5, 10},
		"a frozen speaker":            {predict.Freeze(losing("a"), predict.Announcer), "unclaimed", 5, 9.4},
		"no API server":               {predict.Partition(losing("a")), "outage", 0, 0},
	} {
		if got, ok := test.model.Bands[test.metric]; !ok || got.Low != test.low || got.High != test.high {
			t.Errorf("%s: got %+v", name, test.model)
		}
	}
}

// Among four, an isolated speaker is silent for 25 s. The clients have long recovered by then.
func TestIsolationOutlastsTheSplitBrain(t *testing.T) {
	for _, node := range []string{"a", "b"} {
		m := predict.Isolation(losing(node))
		if _, banded := m.Bands["outage"]; banded || m.Shortest < LAN().alone(4)+burst {
			t.Errorf("of %q: got %+v", node, m)
		}
	}
}
