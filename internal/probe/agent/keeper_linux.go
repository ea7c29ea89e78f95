package agent

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"vlab/internal/probe"
)

// keeper holds a fault's undo and its expiry. It lives outside vlab's process, and the signal that
// freezes a node spares its sender, so the fault ends whatever becomes of either.
type keeper struct {
	perform func(probe.Action) error

	mu      sync.Mutex
	pending []probe.Action // the undo of the fault in place
	expiry  *time.Timer
	closed  bool
}

func (k *keeper) inject(fault probe.Fault) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.closed || k.expiry != nil {
		return errors.New("cannot take another fault")
	}
	k.pending = fault.Undo
	k.expiry = time.AfterFunc(fault.Expiry, func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		_ = k.revert() // what fails stays pending, and undo reports it
	})
	for _, action := range fault.Inject {
		if err := k.perform(action); err != nil {
			return err
		}
	}
	return nil
}

// undo ends the fault, if there is one, and reports whether it had already expired.
func (k *keeper) undo() (expired bool, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.expiry != nil {
		expired, k.expiry = !k.expiry.Stop(), nil
	}
	return expired, k.revert()
}

// revert tries every action, for a thawed node that is still cut off is better than a frozen one.
func (k *keeper) revert() (err error) {
	for _, action := range k.pending {
		err = errors.Join(err, k.perform(action))
	}
	if err == nil {
		k.pending = nil
	}
	return err
}

func (k *keeper) close() error {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.closed = true
	return k.revert()
}

// nodeRoot is the node's file system, as seen through its first process.
const nodeRoot = "/proc/1/root"

// onNode performs an action on the kind node whose PID namespace the probe shares.
func onNode(action probe.Action) error {
	// Anywhere else, a signal to all processes would stop somebody's machine.
	if _, err := os.Stat(nodeRoot + "/kind/version"); err != nil {
		return fmt.Errorf("this is not a kind node: %w", err)
	}
	switch action.Signal {
	case probe.Stop:
		return syscall.Kill(-1, syscall.SIGSTOP)
	case probe.Continue:
		return syscall.Kill(-1, syscall.SIGCONT)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	// env searches the PATH after the change of root.
	cmd := exec.CommandContext(ctx, "/usr/bin/env", action.Command...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Chroot: nodeRoot}
	cmd.Dir, cmd.Env = "/", []string{"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}
	cmd.Stdin = strings.NewReader(action.Stdin)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", strings.Join(action.Command, " "), err, bytes.TrimSpace(out))
	}
	return nil
}
