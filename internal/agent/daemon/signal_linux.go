package daemon

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"vlab/internal/agent"
)

// start starts a command that runs on through a Stop to all processes, until wait returns.
func (n *kindNode) start(cmd *exec.Cmd) (wait func() error, err error) {
	n.forking.Lock()
	defer n.forking.Unlock()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	n.sessions = append(n.sessions, cmd.Process.Pid)
	return func() error {
		err := cmd.Wait()
		n.forking.Lock()
		defer n.forking.Unlock()
		i := slices.Index(n.sessions, cmd.Process.Pid)
		n.sessions = slices.Delete(n.sessions, i, i+1)
		return err
	}, nil
}

func (n *kindNode) signal(action agent.Action) (err error) {
	signal, ok := map[agent.Signal]syscall.Signal{
		agent.Kill: syscall.SIGKILL, agent.Terminate: syscall.SIGTERM, agent.Interrupt: syscall.SIGINT,
		agent.Stop: syscall.SIGSTOP, agent.Continue: syscall.SIGCONT,
	}[action.Signal]
	if !ok {
		return fmt.Errorf("there is no signal %q", action.Signal)
	}
	if len(action.PIDs) > 0 {
		return n.killEach(action.PIDs, signal)
	}
	n.forking.Lock()
	defer n.forking.Unlock()
	if len(action.Except) == 0 {
		err = n.kill(-1, signal)
	} else {
		err = n.killAllBut(action.Except, signal)
	}
	if signal == syscall.SIGSTOP {
		err = errors.Join(err, n.killEach(n.ownGroups(), syscall.SIGCONT))
	}
	return err
}

func (n *kindNode) killEach(pids []int, signal syscall.Signal) (err error) {
	for _, pid := range pids {
		// What it means that a process has ended already is for the fault's proof to say.
		if failed := n.kill(pid, signal); !errors.Is(failed, syscall.ESRCH) {
			err = errors.Join(err, failed)
		}
	}
	return err
}

// killAllBut also spares the first process and the agent, as kill(-1) does.
func (n *kindNode) killAllBut(except []int, signal syscall.Signal) (err error) {
	done := append([]int{1, os.Getpid()}, except...)
	// A process may fork between the listing and its Stop. A spared one may fork for ever, hence the limit.
	const passes = 10
	for range passes {
		pids := slices.DeleteFunc(n.pids(), func(pid int) bool { return slices.Contains(done, pid) })
		err, done = errors.Join(err, n.killEach(pids, signal)), append(done, pids...)
		if len(pids) == 0 || signal != syscall.SIGSTOP {
			break
		}
	}
	return err
}

// ownGroups returns the process groups in the sessions of running commands, negated as kill(2) takes them.
// Only a signal to a group reaches a child that is being forked. timeout(1) makes a group of its own.
func (n *kindNode) ownGroups() (groups []int) {
	if len(n.sessions) == 0 {
		return nil
	}
	for _, pid := range n.pids() {
		session, _ := unix.Getsid(pid) // a process that has ended is in none
		group, err := unix.Getpgid(pid)
		if err == nil && slices.Contains(n.sessions, session) && !slices.Contains(groups, -group) {
			groups = append(groups, -group)
		}
	}
	return groups
}

func allPIDs() (pids []int) {
	dirs, _ := filepath.Glob("/proc/[0-9]*") // the pattern is valid
	for _, dir := range dirs {
		if pid, err := strconv.Atoi(filepath.Base(dir)); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}
