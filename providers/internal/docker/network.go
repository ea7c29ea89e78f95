package docker

import (
	"context"
	"fmt"
	"net/netip"
	"strings"
)

// CreateNetwork makes a bridge network with a subnet of the engine's choice, and returns that.
func (c *Client) CreateNetwork(ctx context.Context, name, label string) (netip.Prefix, error) {
	args := []string{"network", "create", "--driver=bridge", "--label", label}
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
	if says(err, "no such network", "network "+name+" not found") {
		return nil
	}
	return err
}
