package docker

import (
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"strings"
)

// CreateNetwork makes a bridge network with a subnet of the engine's choice, and returns that.
func (c *Client) CreateNetwork(ctx context.Context, name string, labels ...string) (netip.Prefix, error) {
	args := []string{"network", "create", "--driver=bridge"}
	for _, label := range labels {
		args = append(args, "--label", label)
	}
	// Hosts behind a tunnel lower the default bridge's MTU, and new networks do not inherit it.
	const mtuOption = "com.docker.network.driver.mtu"
	if mtu, err := c.output(ctx, "network", "inspect", "bridge", "--format", `{{index .Options "`+mtuOption+`"}}`); err == nil && mtu != "" {
		args = append(args, "--opt", mtuOption+"="+mtu)
	}
	if err := c.run(ctx, append(args, name)...); err != nil {
		return netip.Prefix{}, err
	}
	subnets, err := c.output(ctx, "network", "inspect", name, "--format", "{{range .IPAM.Config}}{{.Subnet}} {{end}}")
	if err != nil {
		return netip.Prefix{}, err
	}
	for subnet := range strings.FieldsSeq(subnets) {
		if prefix, err := netip.ParsePrefix(subnet); err == nil && prefix.Addr().Is4() {
			return prefix, nil
		}
	}
	return netip.Prefix{}, fmt.Errorf("the network %s has no IPv4 subnet, only %q", name, subnets)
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
	// Addresses has the IPv4 address of each running container on it, by name.
	Addresses map[string]netip.Addr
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
	var inspected struct {
		Containers map[string]struct{ Name, IPv4Address string }
		Labels     map[string]string
	}
	if err := json.Unmarshal([]byte(out), &inspected); err != nil {
		return Network{}, fmt.Errorf("cannot read what Docker says of the network %s: %w", name, err)
	}
	network := Network{map[string]netip.Addr{}, inspected.Labels}
	for _, container := range inspected.Containers {
		if prefix, err := netip.ParsePrefix(container.IPv4Address); err == nil {
			network.Addresses[container.Name] = prefix.Addr()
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
