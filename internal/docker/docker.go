// Package docker is vlab's only door to the container engine.
//
// It runs the docker command, which kind needs anyway. So the user's contexts, credential helpers
// and API version apply to vlab as they do to kind.
package docker

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"github.com/hashicorp/go-hclog"
)

// Client runs docker commands.
type Client struct {
	log hclog.Logger
	// Inherited files stay open in each docker command for as long as that runs.
	Inherited []*os.File
}

// New returns a client. It does not contact the engine.
func New(log hclog.Logger) *Client { return &Client{log: log} }

// commandError is a docker command that ran and failed.
type commandError struct {
	verb, stderr string
}

func (e *commandError) Error() string { return "docker " + e.verb + ": " + e.stderr }

// says reports whether err is Docker's own answer and contains one of the lower-case phrases.
func says(err error, phrases ...string) bool {
	e, ok := errors.AsType[*commandError](err)
	return ok && slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(strings.ToLower(e.stderr), p) })
}

func (c *Client) command(ctx context.Context, args ...string) *exec.Cmd {
	c.log.Debug("docker", "args", args)
	cmd := exec.CommandContext(ctx, "docker", args...)
	// Ctrl-C goes to the whole process group, but it is for vlab to decide what stops when.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.ExtraFiles = c.Inherited
	return cmd
}

func (c *Client) stream(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	var stderr bytes.Buffer
	cmd := c.command(ctx, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, &stderr
	return explain(ctx, cmd.Run(), args[0], &stderr)
}

func explain(ctx context.Context, err error, verb string, stderr *bytes.Buffer) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, exec.ErrNotFound):
		return errors.New("there is no docker command on the PATH: install Docker")
	default:
		return &commandError{verb, cmp.Or(strings.TrimSpace(stderr.String()), err.Error())}
	}
}

func (c *Client) output(ctx context.Context, args ...string) (string, error) {
	var stdout strings.Builder
	err := c.stream(ctx, nil, &stdout, args...)
	return strings.TrimSpace(stdout.String()), err
}

func (c *Client) run(ctx context.Context, args ...string) error {
	return c.stream(ctx, nil, nil, args...)
}

// Arch returns the engine's processor architecture, by Go's name for it.
func (c *Client) Arch(ctx context.Context) (string, error) {
	arch, err := c.output(ctx, "version", "--format", "{{.Server.Arch}}")
	if err != nil {
		return "", fmt.Errorf("cannot reach Docker: %w", err)
	}
	return arch, nil
}

// Info describes the engine and the machine that it runs on.
type Info struct {
	ID, ServerVersion, OSType, KernelVersion, CgroupVersion, DockerRootDir string
	SecurityOptions                                                        []string
	MemTotal                                                               int64
	NCPU                                                                   int
	// ServerErrors is how some clients say that no engine answered.
	ServerErrors []string
}

// Info asks the engine about itself.
func (c *Client) Info(ctx context.Context) (info Info, err error) {
	out, err := c.output(ctx, "info", "--format", "{{json .}}")
	if jsonErr := json.Unmarshal([]byte(out), &info); len(info.ServerErrors) > 0 {
		err = errors.New(strings.Join(info.ServerErrors, "; "))
	} else if err == nil {
		err = jsonErr
	}
	return info, err
}
