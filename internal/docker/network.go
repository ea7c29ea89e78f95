package docker

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/netip"
	"strings"
)

// NetworkSpec describes a bridge network. It always has an IPv4 subnet, of the engine's choice.
type NetworkSpec struct {
	Name   string
	Labels []string
	// IPv6 adds a /64.
	IPv6 bool
	// NoMasquerade keeps the source address of packets to other subnets.
	NoMasquerade bool
}

// Subnets are those of a network. IPv6 is invalid if it has none.
type Subnets struct{ IPv4, IPv6 netip.Prefix }

// CreateNetwork makes a network, and returns its subnets.
func (c *Client) CreateNetwork(ctx context.Context, spec NetworkSpec) (Subnets, error) {
	args := []string{"network", "create", "--driver=bridge"}
	for _, label := range spec.Labels {
		args = append(args, "--label", label)
	}
	if spec.IPv6 { // before version 27, Docker does not choose one
		args = append(args, "--ipv6", "--subnet", uniqueLocalSubnet().String())
	}
	if spec.NoMasquerade {
		args = append(args, "--opt", "com.docker.network.bridge.enable_ip_masquerade=false")
		// From Docker 28, a packet for one of the containers is otherwise dropped on any other bridge that it crosses. Older ones ignore the options.
		args = append(args, "--opt", "com.docker.network.bridge.gateway_mode_ipv4=routed", "--opt", "com.docker.network.bridge.gateway_mode_ipv6=routed")
	}
	// Hosts behind a tunnel lower the default bridge's MTU, and new networks do not inherit it.
	const mtuOption = "com.docker.network.driver.mtu"
	if mtu, err := c.output(ctx, "network", "inspect", "bridge", "--format", `{{index .Options "`+mtuOption+`"}}`); err == nil && mtu != "" {
		args = append(args, "--opt", mtuOption+"="+mtu)
	}
	if err := c.run(ctx, append(args, spec.Name)...); spec.IPv6 && says(err, "ipv6", "ip6tables", "address family not supported") {
		return Subnets{}, fmt.Errorf("cannot make a network with IPv6: %w. %s", err, ipv6Advice)
	} else if err != nil {
		return Subnets{}, err
	}
	network, err := c.Network(ctx, spec.Name)
	if err == nil && !network.Subnets.IPv4.IsValid() {
		err = fmt.Errorf("the network %s has no IPv4 subnet", spec.Name)
	}
	return network.Subnets, err
}

// ipv6Advice says what to do where containers get no IPv6.
const ipv6Advice = "Docker's machine needs a kernel with IPv6 and ip6tables: boot it without ipv6.disable=1, and load the modules ip6_tables and ip6table_nat. " +
	"It needs no IPv6 uplink"

// uniqueLocalSubnet has the 40 random bits by which RFC 4193 keeps networks apart.
func uniqueLocalSubnet() netip.Prefix {
	address := [16]byte{0xfd}
	rand.Read(address[1:6])
	return netip.PrefixFrom(netip.AddrFrom16(address), 64)
}

// RemoveNetwork deletes a network if it exists.
func (c *Client) RemoveNetwork(ctx context.Context, name string) error {
	err := c.run(ctx, "network", "rm", name)
	if noNetwork(err, name) {
		return nil
	}
	return err
}

// Network is what Docker knows of a network. The zero Network is one that does not exist.
type Network struct {
	Subnets Subnets
	// Addresses has those of each running container on it, by name: one for each subnet, IPv4 first.
	Addresses map[string][]netip.Addr
	Labels    map[string]string
}

// Exists reports whether there is such a network.
func (n Network) Exists() bool { return n.Addresses != nil }

// Network looks a network up by its name.
func (c *Client) Network(ctx context.Context, name string) (Network, error) {
	out, err := c.output(ctx, "network", "inspect", name, "--format", "{{json .}}")
	if noNetwork(err, name) {
		return Network{}, nil
	} else if err != nil {
		return Network{}, err
	}
	network, err := parseNetwork(out)
	if err != nil {
		return Network{}, fmt.Errorf("cannot read what Docker says of the network %s: %w", name, err)
	}
	return network, nil
}

func parseNetwork(text string) (Network, error) {
	var inspected struct {
		IPAM struct {
			Config []struct{ Subnet netip.Prefix }
		}
		Containers map[string]struct {
			Name                     string
			IPv4Address, IPv6Address netip.Prefix
		}
		Labels map[string]string
	}
	if err := json.Unmarshal([]byte(text), &inspected); err != nil {
		return Network{}, err
	}
	network := Network{Addresses: map[string][]netip.Addr{}, Labels: inspected.Labels}
	for _, config := range inspected.IPAM.Config {
		if config.Subnet.Addr().Is4() {
			network.Subnets.IPv4 = config.Subnet
		} else {
			network.Subnets.IPv6 = config.Subnet
		}
	}
	for _, container := range inspected.Containers {
		for _, prefix := range []netip.Prefix{container.IPv4Address, container.IPv6Address} {
			if prefix.IsValid() {
				network.Addresses[container.Name] = append(network.Addresses[container.Name], prefix.Addr())
			}
		}
	}
	return network, nil
}

// NetworkLabels returns the value of a label for each network that has it, by the network's name.
func (c *Client) NetworkLabels(ctx context.Context, key string) (map[string]string, error) {
	out, err := c.output(ctx, "network", "ls", "--filter", "label="+key, "--format", fmt.Sprintf("{{.Name}} {{.Label %q}}", key))
	values := map[string]string{}
	for line := range strings.Lines(out) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		values[name] = value
	}
	return values, err
}

func noNetwork(err error, name string) bool {
	return says(err, "no such network", "network "+name+" not found")
}
