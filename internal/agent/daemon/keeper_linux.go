package daemon

import (
	"errors"
	"sync"
	"time"

	"vlab/internal/agent"
)

// keeper holds a fault's undo and its expiry. It lives outside vlab's process, and the signal that
// freezes a node spares its sender, so the fault ends whatever becomes of either.
type keeper struct {
	perform func(agent.Action) error

	mu      sync.Mutex
	pending []agent.Action // the undo of the fault in place
	expiry  *time.Timer
	closed  bool
}

func (k *keeper) inject(fault agent.Fault) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.closed || k.expiry != nil {
		return errors.New("cannot take another fault")
	}
	k.pending = fault.Undo
	// The time counts from when the fault is in place, or as much of it as could be.
	defer func() {
		k.expiry = time.AfterFunc(fault.Expiry, func() {
			k.mu.Lock()
			defer k.mu.Unlock()
			_ = k.revert() // what fails stays pending, and undo reports it
		})
	}()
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
