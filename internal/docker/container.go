package docker

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// Container is a container as the engine lists it.
type Container struct {
	Name string
	// State is Docker's word: "running", "paused", "exited" and so on.
	State string
	// Network is the one that it was made on, whichever others it has joined since.
	Network string
	// Image is the name of the image that it was made from, or that image's ID once the name stands for no such image.
	Image string
}

// Running reports whether the container runs.
func (c Container) Running() bool { return c.State == "running" }

// Containers returns the containers, running or not, that have the label: "key" or "key=value".
func (c *Client) Containers(ctx context.Context, label string) ([]Container, error) {
	out, err := c.output(ctx, "ps", "--all", "--no-trunc", "--filter", "label="+label, "--format", "{{.Names}} {{.State}} {{.Image}} {{.Networks}}")
	if err != nil {
		return nil, err
	}
	var containers []Container
	for line := range strings.Lines(out) {
		fields := append(strings.Fields(line), "", "", "")
		container := Container{Name: fields[0], State: fields[1], Image: fields[2], Network: fields[3]}
		if strings.Contains(container.Network, ",") {
			container.Network, err = c.output(ctx, "inspect", "--format", "{{.HostConfig.NetworkMode}}", container.Name)
			if err != nil && !says(err, "no such") {
				return nil, err
			}
		}
		containers = append(containers, container)
	}
	return containers, nil
}

// Origin is what a container was made from, and when.
type Origin struct {
	// Image is an ID, as from [Client.ImageID].
	Image   string
	Created time.Time
}

// Origin returns the zero Origin if there is no such container.
func (c *Client) Origin(ctx context.Context, name string) (origin Origin, err error) {
	out, err := c.output(ctx, "container", "inspect", "--format", "{{json .}}", "--", name)
	if says(err, "no such") {
		return origin, nil
	} else if err != nil {
		return origin, err
	}
	err = json.Unmarshal([]byte(out), &origin)
	return origin, err
}

// Remove deletes containers with their volumes. Those that are gone, or going, are no error.
func (c *Client) Remove(ctx context.Context, containers ...Container) error {
	var group errgroup.Group
	for _, container := range containers {
		group.Go(func() error {
			err := c.run(ctx, "rm", "--force", "--volumes", container.Name)
			if says(err, "already in progress") {
				err = c.run(ctx, "wait", container.Name)
			}
			if says(err, "no such container") {
				return nil
			}
			return err
		})
	}
	return group.Wait()
}

// Start makes a stopped or paused container run.
func (c *Client) Start(ctx context.Context, container Container) error {
	if container.State == "paused" {
		return c.run(ctx, "unpause", container.Name)
	}
	return c.run(ctx, "start", container.Name)
}

// Stop shuts containers down.
func (c *Client) Stop(ctx context.Context, names ...string) error {
	return c.run(ctx, append([]string{"stop"}, names...)...)
}

// PowerCycle kills a container and starts it again. The engine finishes that even if vlab dies.
func (c *Client) PowerCycle(ctx context.Context, name string) error {
	return c.run(ctx, "restart", "-t", "0", name)
}

// Published returns the host's address for a TCP port of a container.
func (c *Client) Published(ctx context.Context, container string, port int) (string, error) {
	out, err := c.output(ctx, "port", container, strconv.Itoa(port)+"/tcp")
	first, _, _ := strings.Cut(out, "\n")
	return first, err
}

// Exec runs a command in a container and returns its output. stdin may be nil.
func (c *Client) Exec(ctx context.Context, container string, stdin io.Reader, command ...string) (string, error) {
	var stdout strings.Builder
	err := c.stream(ctx, stdin, &stdout, append([]string{"exec", "--interactive", container}, command...)...)
	return stdout.String(), err
}

// Spec describes a container that [Client.Attach] starts.
type Spec struct {
	Name, Image, Label string
	Args               []string
	// Network is a network to join. Otherwise the container shares that of the container Beside.
	Network, Beside string
	// NetAdmin gives the right to change the network.
	NetAdmin bool
	// Tied shares the processes of Beside, and so ends when that does.
	Tied bool
	// Control implies both, and gives the rights to signal those processes and to enter their files.
	Control bool
}

// Attached is a running container whose input and output are vlab's. The engine closes its input
// when vlab ends, and removes it when it exits.
type Attached struct {
	Stdin  io.WriteCloser
	Stdout io.Reader
	// Wait returns when the container has exited. Read Stdout to its end first.
	Wait func() error
}

// punctual is for programs that need little CPU, but need it on time.
const punctual = "--cpu-shares=16384"

// Attach starts a container. When ctx is done, vlab lets go of it.
func (c *Client) Attach(ctx context.Context, spec Spec) (*Attached, error) {
	args := []string{
		"run", "--rm", "--interactive", "--pull=never", "--log-driver=none", "--name", spec.Name, "--label", spec.Label, punctual,
	}
	if spec.Network != "" {
		args = append(args, "--network", spec.Network)
	} else {
		args = append(args, "--network", "container:"+spec.Beside)
	}
	if spec.NetAdmin || spec.Control {
		args = append(args, "--cap-add=NET_ADMIN")
	}
	if spec.Tied || spec.Control {
		args = append(args, "--pid", "container:"+spec.Beside, "--userns=host")
	}
	if spec.Control {
		args = append(args, "--cap-add=SYS_PTRACE",
			"--device-cgroup-rule=c 10:200 rw", // the node's /dev/net/tun
			"--security-opt=apparmor=unconfined", "--security-opt=label=disable")
	}
	var stderr bytes.Buffer
	cmd := c.command(ctx, slices.Concat(args, []string{spec.Image}, spec.Args)...)
	cmd.Stderr, cmd.WaitDelay = &stderr, time.Second
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, explain(ctx, err, "run", &stderr)
	}
	return &Attached{stdin, stdout, func() error { return explain(ctx, cmd.Wait(), "run", &stderr) }}, nil
}
