package cluster

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

	"vlab/internal/cluster"
	"vlab/internal/docker"
	"vlab/internal/phrase"
	"vlab/schema"
)

// subnetArgument is one that has a subnet for each of a cluster's families.
type subnetArgument struct {
	schema.Attr[string]
	// fallback is kind's.
	fallback string
	// fits refuses a size that kubeadm would, or that would leave a node without pods.
	fits func(netip.Prefix) error
}

func subnetArguments(c resource) (pods, services subnetArgument) {
	defaults := v1alpha4.Cluster{Networking: v1alpha4.Networking{IPFamily: v1alpha4.ClusterIPFamily(c.Family)}}
	v1alpha4.SetDefaultsCluster(&defaults)
	return subnetArgument{podSubnet, defaults.Networking.PodSubnet, c.fitsPods}, subnetArgument{serviceSubnet, defaults.Networking.ServiceSubnet, fitsServices}
}

// in returns the subnets in force.
func (a subnetArgument) in(c resource) []netip.Prefix {
	text, written := a.Lookup(c.Args)
	if !written {
		text = a.fallback
	}
	subnets, _ := parseSubnets(text) // the schema has checked it
	return subnets
}

func parseSubnets(text string) (subnets []netip.Prefix, err error) {
	for item := range strings.SplitSeq(text, ",") {
		subnet, err := netip.ParsePrefix(item)
		switch {
		case err != nil || subnet.Addr().Is4In6():
			return nil, fmt.Errorf(`%q is not a subnet: write one such as "10.244.0.0/16", or two with a comma and no space between them`, item)
		case subnet != subnet.Masked():
			return nil, fmt.Errorf("%s is an address in a subnet: write %s", subnet, subnet.Masked())
		case !subnet.Addr().IsGlobalUnicast():
			return nil, fmt.Errorf("%s is reserved: take a part of 10.0.0.0/8 or fd00::/8", subnet)
		}
		subnets = append(subnets, subnet)
	}
	return subnets, nil
}

func checkSubnetList(text string) error {
	_, err := parseSubnets(text)
	return err
}

// checkSubnets refuses those with which kubeadm or the pod network would fail.
func checkSubnets(c resource) (diags hcl.Diagnostics) {
	pods, services := subnetArguments(c)
	inFamily := func(subnet netip.Prefix, f cluster.Family) bool { return subnet.Addr().Is6() == (f == cluster.IPv6) }
	for _, a := range []subnetArgument{pods, services} {
		if !a.IsSet(c.Args) {
			continue
		}
		if !slices.EqualFunc(a.in(c), c.Family.Each(), inFamily) {
			diags = append(diags, c.Args.Errorf(a.Attr, "Subnets of the wrong families",
				"With ip_family = %q, it needs %s, such as %q.", c.Family, subnetsNeeded(c.Family), a.fallback))
			continue
		}
		for _, subnet := range a.in(c) {
			if err := a.fits(subnet); err != nil {
				diags = append(diags, c.Args.Errorf(a.Attr, "A subnet of the wrong size", "%s", phrase.Sentence(err)))
			}
		}
	}
	written := podSubnet
	if !written.IsSet(c.Args) {
		written = serviceSubnet
	}
	for _, ofPods := range pods.in(c) {
		if i := slices.IndexFunc(services.in(c), ofPods.Overlaps); i >= 0 && diags == nil {
			diags = append(diags, c.Args.Errorf(written, "Subnets overlap",
				"Pods would have %s, and Services %s. Change pod_subnet or service_subnet.", ofPods, services.in(c)[i]))
		}
	}
	return diags
}

func subnetsNeeded(f cluster.Family) string {
	return map[cluster.Family]string{cluster.IPv4: "one IPv4 subnet", cluster.IPv6: "one IPv6 subnet", cluster.Dual: "an IPv4 subnet and then an IPv6 subnet"}[f]
}

// fitsPods goes by the share that the controller manager gives each node, unless a patch changes that.
func (c resource) fitsPods(subnet netip.Prefix) error {
	if slices.ContainsFunc(c.Patches, func(patch string) bool { return strings.Contains(patch, "node-cidr") }) {
		return nil
	}
	const mostBits = 16
	share := 24
	if subnet.Addr().Is6() {
		share = 64
	}
	switch bits := share - subnet.Bits(); {
	case bits > mostBits:
		return fmt.Errorf("%s is more than Kubernetes can share out: the largest is a /%d", subnet, share-mostBits)
	case bits < 0 || 1<<bits < len(c.Nodes()):
		return fmt.Errorf("%s is too small for %s, of which each takes a /%d", subnet, phrase.Count(len(c.Nodes()), "node"), share)
	}
	return nil
}

// fitsServices has kubeadm's bounds. Cluster DNS takes the tenth address.
func fitsServices(subnet netip.Prefix) error {
	const fewestBits, mostBits = 4, 20
	if all := subnet.Addr().BitLen(); all-subnet.Bits() < fewestBits || all-subnet.Bits() > mostBits {
		return fmt.Errorf("kubeadm takes a /%d to a /%d for Services, and not %s", all-mostBits, all-fewestBits, subnet)
	}
	return nil
}

// checkApart refuses subnets that would hide the nodes from each other. Only now has Docker chosen theirs.
func checkApart(c resource, nodes docker.Subnets) (err error) {
	pods, services := subnetArguments(c)
	for _, a := range []subnetArgument{pods, services} {
		for _, taken := range []netip.Prefix{nodes.IPv4, nodes.IPv6} {
			if i := slices.IndexFunc(a.in(c), taken.Overlaps); i >= 0 {
				err = errors.Join(err, fmt.Errorf("Docker has given the nodes %s, which overlaps the %s %s: choose one outside Docker's address pools", //nolint:staticcheck // a name
					taken, a.Name(), a.in(c)[i]))
			}
		}
	}
	return err
}
