package daemon

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"vlab/internal/agent"
)

// nodeRoot is the node's file system, as seen through its first process.
const nodeRoot = "/proc/1/root"

// onNode performs an action on the kind node whose PID namespace the agent shares.
func onNode(action agent.Action) error {
	// Anywhere else, a signal to all processes would stop somebody's machine.
	if _, err := os.Stat(nodeRoot + "/kind/version"); err != nil {
		return fmt.Errorf("this is not a kind node: %w", err)
	}
	if action.Signal != "" {
		return signalTo(action.PIDs, action.Signal)
	}
	_, err := output(action)
	return err
}

// output runs an action's command in the node's file system.
func output(action agent.Action) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), agent.ActionLimit)
	defer cancel()
	cmd := commandIn(ctx, nodeRoot, action.Command...)
	// What a command leaves in the background may keep its output open.
	cmd.Stdin, cmd.WaitDelay = strings.NewReader(action.Stdin), 100*time.Millisecond
	out, err := cmd.CombinedOutput()
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return nil, fmt.Errorf("%s: %w: %s", action.Command[0], err, bytes.TrimSpace(out))
	}
	return out, nil
}

// commandIn prepares one of the node's own programs.
func commandIn(ctx context.Context, root string, args ...string) *exec.Cmd {
	// env searches the PATH after the change of root.
	cmd := exec.CommandContext(ctx, "/usr/bin/env", args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Chroot: root}
	cmd.Dir, cmd.Env = "/", []string{"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/nonexistent", "KUBECONFIG=/etc/kubernetes/admin.conf"}
	return cmd
}

func signalTo(pids []int, name agent.Signal) (err error) {
	signal, ok := map[agent.Signal]syscall.Signal{
		agent.Kill: syscall.SIGKILL, agent.Terminate: syscall.SIGTERM, agent.Interrupt: syscall.SIGINT,
		agent.Stop: syscall.SIGSTOP, agent.Continue: syscall.SIGCONT,
	}[name]
	if !ok {
		return fmt.Errorf("there is no signal %q", name)
	}
	if len(pids) == 0 {
		return syscall.Kill(-1, signal)
	}
	for _, pid := range pids {
		// What it means that a process has ended already is for the fault's proof to say.
		if failed := syscall.Kill(pid, signal); !errors.Is(failed, syscall.ESRCH) {
			err = errors.Join(err, failed)
		}
	}
	return err
}
