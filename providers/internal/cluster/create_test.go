package cluster

import (
	"slices"
	"testing"

	"sigs.k8s.io/yaml"

	"vlab/plan"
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
