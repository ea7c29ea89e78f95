package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// command is a program to run, and what shows that it did its work.
type command struct {
	args, env []string
	// prints must stand near the end of its output.
	prints string
	// tolerated has the exit codes other than 0 that are no error.
	tolerated []int
	// stdout may be nil.
	stdout io.Writer
}

func program(args ...string) command { return command{args: args} }

func vlab(dir string, args ...string) command {
	return program(append([]string{"bin/vlab", "-chdir=" + dir}, args...)...)
}

// cost is what a command took.
type cost struct {
	wall, cpu seconds
	// memory is the peak resident size.
	memory megabytes
}

func (c command) String() string { return strings.Join(c.args, " ") }

func (c command) run(ctx context.Context) (cost, error) {
	var stdout, stderr tail
	cmd := exec.CommandContext(ctx, c.args[0], c.args[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), c.env...), &stdout, &stderr
	if c.stdout != nil {
		cmd.Stdout = c.stdout
	}
	// In the terminal's group it would get Ctrl-C twice, and vlab would not clean up.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }

	began := time.Now()
	err := cmd.Run()
	wall := time.Since(began)
	state := cmd.ProcessState
	switch {
	case err != nil && !slices.Contains(c.tolerated, state.ExitCode()):
		return cost{}, fmt.Errorf("%s: %w\n%s", c, err, bytes.TrimSpace(stderr))
	case !bytes.Contains(stdout, []byte(c.prints)):
		return cost{}, fmt.Errorf("%s did not print %q", c, c.prints)
	}
	return cost{secondsOf(wall), secondsOf(state.UserTime() + state.SystemTime()), peakMemory(state)}, nil
}

func (c command) output(ctx context.Context) (string, error) {
	var out strings.Builder
	c.stdout = &out
	_, err := c.run(ctx)
	return strings.TrimSpace(out.String()), err
}

func peakMemory(state *os.ProcessState) megabytes {
	peak := megabytes(state.SysUsage().(*syscall.Rusage).Maxrss) / 1e6
	if runtime.GOOS == "darwin" { // it counts bytes, and Linux KiB
		return peak
	}
	return peak * 1024
}

// tail keeps the end of an output. Linux counts this process's memory into the peak of a child, so it
// has to stay small.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const keep = 4096
	*t = append(*t, p...)
	*t = slices.Delete(*t, 0, max(len(*t)-keep, 0))
	return len(p), nil
}
