package daemon

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"vlab/internal/agent"
)

// nodeRoot is the node's file system, as seen through its first process.
const nodeRoot = "/proc/1/root"

// kindNode is the node whose PID namespace the agent shares.
type kindNode struct {
	root string
	kill func(pid int, signal syscall.Signal) error
	pids func() []int

	// forking is held while a command starts and while a signal goes to all. A child that is stopped
	// between fork and exec would hang the agent.
	forking sync.Mutex
	// sessions has the PID of each running command, which leads a session. forking guards it.
	sessions []int

	mu     sync.Mutex
	delays map[string][]*delayLine // by injection
}

// check refuses any other machine, where a signal to all processes would stop somebody's work.
func (n *kindNode) check() error {
	if _, err := os.Stat(n.root + "/kind/version"); err != nil {
		return fmt.Errorf("this is not a kind node: %w", err)
	}
	return nil
}

// Perform implements [keeper.Node].
func (n *kindNode) Perform(id string, action agent.Action) error {
	if err := n.check(); err != nil {
		return err
	}
	switch {
	case action.Delay != nil:
		return n.startDelay(id, *action.Delay)
	case action.EndDelays:
		return n.endDelays(id)
	case action.Signal != "":
		return n.signal(action)
	}
	_, err := n.output(action)
	return err
}

// Mark implements [keeper.Node].
func (n *kindNode) Mark(id string) error {
	if err := n.check(); err != nil {
		return err
	}
	if err := os.MkdirAll(n.root+agent.MarkDir, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(n.root, agent.MarkDir, id), nil, 0o600)
}

// Unmark implements [keeper.Node].
func (n *kindNode) Unmark(id string) error {
	if err := os.Remove(filepath.Join(n.root, agent.MarkDir, id)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// output runs an action's command in the node's file system.
func (n *kindNode) output(action agent.Action) ([]byte, error) {
	if len(action.Command) == 0 {
		return nil, errors.New("the action has no command")
	}
	ctx, cancel := context.WithTimeout(context.Background(), agent.ActionLimit)
	defer cancel()
	var out bytes.Buffer
	cmd := commandIn(ctx, n.root, action.Command...)
	cmd.Env = append(cmd.Env, action.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(action.Stdin), &out, &out
	// What a command leaves in the background may keep its output open.
	cmd.WaitDelay = 100 * time.Millisecond
	wait, err := n.start(cmd)
	if err == nil {
		err = wait()
	}
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return nil, fmt.Errorf("%s: %w: %s", action.Command[0], err, bytes.TrimSpace(out.Bytes()))
	}
	return out.Bytes(), nil
}

// commandIn prepares one of the node's own programs, for [kindNode.start].
func commandIn(ctx context.Context, root string, args ...string) *exec.Cmd {
	// env searches the PATH after the change of root.
	cmd := exec.CommandContext(ctx, "/usr/bin/env", args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Chroot: root, Setsid: true}
	cmd.Dir, cmd.Env = "/", []string{"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/nonexistent", "KUBECONFIG=/etc/kubernetes/admin.conf"}
	return cmd
}
