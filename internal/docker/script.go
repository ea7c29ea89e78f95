package docker

import (
	"context"
	"io"
)

// Script runs a shell script in a new container of a local image, in place of its entry point and with no
// network. The container goes when the script ends. args become $1 and so on.
func (c *Client) Script(ctx context.Context, image, label string, stdout io.Writer, script string, args ...string) error {
	return c.stream(ctx, nil, stdout, append([]string{
		"run", "--rm", "--pull=never", "--log-driver=none", "--network=none", "--label", label,
		// kind runs containerd in the same way when it builds a node image.
		"--security-opt=seccomp=unconfined", "--entrypoint=sh", "--", image, "-ec", script, "sh",
	}, args...)...)
}
