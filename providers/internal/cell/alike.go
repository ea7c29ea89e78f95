package cell

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"vlab/internal/images"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/schema"
)

// Manifests reads those of a cluster.
type Manifests interface {
	Written(cluster schema.Addr, in *plan.Lab) (attr.Written, error)
}

// site is an environment with all that lives in its cluster.
type site struct {
	env     schema.Addr
	cluster *plan.Resource
	// blocks has its load balancers and its router, by type. The cell need not be on any.
	blocks  []*plan.Resource
	written attr.Written
}

func (p Provider) siteOf(env schema.Addr, in *plan.Lab) (s site, err error) {
	s.env = env
	s.cluster = home(env, in)
	for _, r := range in.Residents(s.cluster.Addr) {
		if p.balancers[r.Addr.Type] != nil || r.Addr.Type == attr.RouterType {
			s.blocks = append(s.blocks, r)
		}
	}
	slices.SortStableFunc(s.blocks, func(a, b *plan.Resource) int { return strings.Compare(a.Addr.Type, b.Addr.Type) })
	s.written, err = p.manifests.Written(s.cluster.Addr, in)
	return s, err
}

// checkAlike refuses environments whose runs could not be pooled. It passes over what only apply will
// tell, and quotes nothing that may be sensitive.
func (p Provider) checkAlike(envs []schema.Addr, in *plan.Lab) error {
	if len(envs) == 1 {
		return nil
	}
	first, err := p.siteOf(envs[0], in)
	if err != nil {
		return err
	}
	for _, env := range envs[1:] {
		if env.Type != first.env.Type {
			return fmt.Errorf("name only %ss or only %ss", first.env.Type, env.Type)
		}
		other, err := p.siteOf(env, in)
		if err != nil {
			return err
		}
		if how := cmp.Or(differInSettings(first, other), differInObjects(first, other)); how != "" {
			return fmt.Errorf("one cell pools its runs, but %s. To compare them, give each a cell with for_each", how)
		}
	}
	return nil
}

func differInSettings(a, b site) string {
	how := differIn(a, b, a.cluster, b.cluster)
	for i := range max(len(a.blocks), len(b.blocks)) {
		switch {
		case i >= len(b.blocks) || i < len(a.blocks) && a.blocks[i].Addr.Type < b.blocks[i].Addr.Type:
			return onlyIn(a, b, a.blocks[i].Addr.String())
		case i >= len(a.blocks) || a.blocks[i].Addr.Type != b.blocks[i].Addr.Type:
			return onlyIn(b, a, b.blocks[i].Addr.String())
		}
		how = cmp.Or(how, differIn(a, b, a.blocks[i], b.blocks[i]))
	}
	return how
}

// differIn compares a block of one site with its like in the other.
func differIn(a, b site, ofA, ofB *plan.Resource) string {
	pending, rendered := !ofA.Args.Known() || !ofB.Args.Known(), attr.Rendered.Get(ofA.Computed)
	for _, d := range schema.Diff(ofA.Args, ofB.Args) {
		switch setting := d.Setting(); {
		// These tell environments apart without making them behave differently.
		case slices.ContainsFunc([]string{"cluster", "address", "ipv6_address", "name", "port"}, setting.In), setting.Path == "bgp.router" && d.Old.Path == d.New.Path:
		case setting.In("from") && rendered != "" && rendered == attr.Rendered.Get(ofB.Computed):
		case d.Old == d.New, pending && setting.In("env") && (d.Old.Unknown || d.New.Unknown || d.Old.Path != d.New.Path):
		case (setting.In("env") || setting.In("service")) && d.Old.Digest == d.New.Digest && sameBut(a, b, d.Old.Text, d.New.Text):
		default:
			return fmt.Sprintf("%s is %s for %s and %s for %s", setting.Path, cmp.Or(d.Old.Text, "unset"), a.env, cmp.Or(d.New.Text, "unset"), b.env)
		}
	}
	return ""
}

func differInObjects(a, b site) string {
	for _, pair := range [][2]site{{a, b}, {b, a}} {
		has, lacks := pair[0], pair[1]
		if lacks.written.Pending != "" {
			continue
		}
		if has.written.Pending != "" && len(lacks.written.Objects) == 0 {
			return onlyIn(has, lacks, has.written.Pending)
		}
		for _, key := range slices.Sorted(maps.Keys(has.written.Objects)) {
			if _, found := lacks.written.Objects[key]; !found {
				return onlyIn(has, lacks, key)
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(a.written.Objects)) {
		switch other, found := b.written.Objects[key]; {
		case !found:
		case !sameBut(a, b, a.written.Objects[key], other):
			return fmt.Sprintf("%s differs between the manifests of %s and %s", key, a.cluster.Addr, b.cluster.Addr)
		case !maps.EqualFunc(a.written.Images[key], b.written.Images[key], sameImage):
			return fmt.Sprintf("%s has other images in %s than in %s", key, a.cluster.Addr, b.cluster.Addr)
		}
	}
	return ""
}

func onlyIn(has, lacks site, what string) string {
	return fmt.Sprintf("%s has %s and %s does not", has.cluster.Addr, what, lacks.cluster.Addr)
}

// sameImage goes by the name of a ref, whose content a first plan does not know.
func sameImage(a, b images.Image) bool {
	if a.Kind == images.Ref || b.Kind == images.Ref {
		return a.Kind == b.Kind && a.Source == b.Source
	}
	return a.Content == b.Content
}

// sameBut reports whether two texts differ only by the addresses and node names of their own sites.
func sameBut(a, b site, inA, inB string) bool {
	return inA == inB || a.anonymize(inA) == b.anonymize(inB)
}

// addressLike matches every IP address, and some other words.
var addressLike = regexp.MustCompile(`\b\d{1,3}(\.\d{1,3}){3}\b|\b[0-9a-fA-F]{1,4}(:[0-9a-fA-F]{0,4}){2,7}`)

// role says what an address stands for, if it is a VIP or another in the cluster's subnets.
func (s site) role(ip netip.Addr) (role string, ok bool) {
	for _, r := range s.blocks {
		for _, field := range []schema.Attr[string]{attr.Address, attr.IPv6Address} {
			if vip, _ := netip.ParseAddr(cmp.Or(field.Get(r.Computed), field.Get(r.Args))); vip == ip && r.Addr.Type != attr.RouterType {
				return map[bool]string{false: "(VIP)", true: "(IPv6 VIP)"}[ip.Is6()], true
			}
		}
	}
	for _, field := range []schema.Attr[string]{attr.Subnet, attr.IPv6Subnet} {
		if subnet, _ := netip.ParsePrefix(field.Get(s.cluster.Computed)); subnet.Contains(ip) { // while it is unknown, it contains nothing
			host, network := ip.AsSlice(), subnet.Masked().Addr().AsSlice()
			for i := range host {
				host[i] &^= network[i]
			}
			return fmt.Sprintf("(host %v)", host), true
		}
	}
	return "", false
}

// anonymize replaces the VIPs, other addresses in the cluster's subnets and the nodes' names by what
// they stand for.
func (s site) anonymize(text string) string {
	text = addressLike.ReplaceAllStringFunc(text, func(written string) string {
		if ip, err := netip.ParseAddr(written); err == nil {
			if role, ok := s.role(ip); ok {
				return role
			}
		}
		return written
	})
	// One name may be the start of another, so the longer goes first.
	containers := attr.Containers.Get(s.cluster.Computed)
	for _, name := range slices.Backward(slices.Sorted(maps.Values(containers))) {
		text = strings.ReplaceAll(text, name, "(node "+attr.ClusterOf(s.cluster).Node(name)+")")
	}
	return text
}
