package cluster

import (
	"net/netip"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"vlab/internal/docker"
	"vlab/plan"
	"vlab/providers/internal/attr"
)

// Without strictARP, every node of an IPVS cluster would answer for the VIP, and no failover would show.
func TestOnlyIPVSGetsStrictARP(t *testing.T) {
	const own = "kind: ClusterConfiguration\n"
	for mode, want := range map[string]bool{"iptables": false, "nftables": false, "ipvs": true} {
		block := Provider{}.Type()
		c := resourceOf(&plan.Resource{ID: "0123456789abcdef", Args: block.Args.Defaults(), Computed: block.Computed.Defaults()})
		c.ProxyMode = mode
		patches.Set(c.Args, []string{own})
		all := Provider{}.kindConfig(c).KubeadmConfigPatches
		strict := slices.ContainsFunc(all, func(text string) bool {
			var patch struct {
				Kind, APIVersion string
				IPVS             struct{ StrictARP bool }
			}
			// kind skips a patch whose apiVersion is not the node image's.
			return yaml.Unmarshal([]byte(text), &patch) == nil && patch.Kind == "KubeProxyConfiguration" && patch.APIVersion == "" && patch.IPVS.StrictARP
		})
		if strict != want || !slices.Contains(all, own) {
			t.Errorf("%s: the patches are %q", mode, all)
		}
	}
}

func TestSubnetsStayApartFromTheNodes(t *testing.T) {
	block := Provider{}.Type()
	r := &plan.Resource{Args: block.Args.Defaults(), Computed: block.Computed.Defaults()}
	attr.Family.Set(r.Args, "dual")
	nodes := docker.Subnets{IPv4: netip.MustParsePrefix("172.18.0.0/16"), IPv6: netip.MustParsePrefix("fd12::/64")}
	if err := checkApart(resourceOf(r), nodes); err != nil {
		t.Errorf("kind's own: %v", err)
	}
	podSubnet.Set(r.Args, "172.16.0.0/12,fd00:40::/56")
	if err := checkApart(resourceOf(r), nodes); err == nil || !strings.Contains(err.Error(), "172.18.0.0/16, which overlaps the pod_subnet 172.16.0.0/12") {
		t.Errorf("got %v", err)
	}
}
