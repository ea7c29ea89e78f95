package docker

import (
	"bytes"
	"context"
	"slices"
	"strings"
)

// Daemon describes a container that outlives vlab, and that may change its own network.
type Daemon struct {
	Name, Image, Label string
	Args               []string
	// Networks are all joined before it starts. It has the MAC on the first.
	Networks []string
	MAC      string
	// Sysctls are each "name=value", and of its network namespace.
	Sysctls []string
}

// StartDaemon makes a container and starts it. If that fails, the container may be left.
func (c *Client) StartDaemon(ctx context.Context, d Daemon) error {
	args := []string{
		"create", "--pull=never", "--name", d.Name, "--label", d.Label, "--network", d.Networks[0], "--mac-address", d.MAC,
		"--cap-add=NET_ADMIN", "--userns=host", punctual, "--log-driver=json-file", "--log-opt=max-size=4m",
	}
	for _, sysctl := range d.Sysctls {
		args = append(args, "--sysctl", sysctl)
	}
	if err := c.run(ctx, slices.Concat(args, []string{d.Image}, d.Args)...); err != nil {
		return err
	}
	for _, network := range d.Networks[1:] {
		if err := c.run(ctx, "network", "connect", network, d.Name); err != nil {
			return err
		}
	}
	return c.run(ctx, "start", d.Name)
}

// Logs returns all that a container has written.
func (c *Client) Logs(ctx context.Context, name string) (string, error) {
	out, err := c.command(ctx, "logs", name).CombinedOutput()
	return strings.TrimSpace(string(out)), explain(ctx, err, "logs", bytes.NewBuffer(out))
}
