package cell

import (
	"testing"

	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/schema"
)

// built returns a site as an apply leaves it, with one object.
func built(name, subnet, vip, object string) site {
	resource := func(kind string) *plan.Resource {
		return &plan.Resource{Addr: schema.Addr{Type: kind, Name: name}, Args: schema.Block{}.Defaults(), Computed: schema.Block{}.Defaults()}
	}
	s := site{cluster: resource(attr.ClusterType), blocks: []*plan.Resource{resource(attr.KubeVIPType)}}
	attr.Nodes.Set(s.cluster.Computed, []string{"east", "west"})
	attr.Subnet.Set(s.cluster.Computed, subnet)
	attr.Containers.Set(s.cluster.Computed, map[string]string{"east": name + "-worker", "west": name + "-worker2"})
	attr.Address.Set(s.blocks[0].Computed, vip)
	attr.IPv6Subnet.Set(s.cluster.Computed, "fd0"+name+"::/64")
	attr.IPv6Address.Set(s.blocks[0].Computed, "fd0"+name+"::"+name)
	s.written.Objects = map[string]string{"ConfigMap app": object}
	return s
}

func TestManifestsMayNameTheirOwnSite(t *testing.T) {
	for _, c := range []struct {
		inA, inB string
		alike    bool
	}{
		{"172.18.255.250:80", "172.19.0.9:80", true},
		{"172.18.0.0/16 172.18.1.7", "172.19.0.0/16 172.19.1.7", true},
		{"a-worker a-worker2", "b-worker b-worker2", true},
		{"172.18.1.7", "172.18.1.7", true},
		{"172.18.255.250:80", "172.19.0.9:81", false},
		{"172.18.255.250", "172.19.0.90", false},
		{"172.18.1.7", "172.19.1.8", false},
		{"[fd0a::a]:80 fd0a::1:7", "[fd0b::b]:80 fd0b::1:7", true},
		{"fd0a::7", "fd0b::8", false},
		{"12:30:00", "12:31:00", false},
		{"10.0.0.1", "10.1.0.1", false},
		{"a-worker", "b-worker2", false},
	} {
		how := differInObjects(built("a", "172.18.0.0/16", "172.18.255.250", c.inA), built("b", "172.19.0.0/16", "172.19.0.9", c.inB))
		if (how == "") != c.alike {
			t.Errorf("%q and %q: the difference is %q", c.inA, c.inB, how)
		}
	}
}
