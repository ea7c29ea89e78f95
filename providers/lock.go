package providers

import (
	"context"
	"time"
)

// Lock takes the state's lock, waiting up to timeout for another vlab. It then waits for what a
// killed vlab may have left running, so that a refresh sees all of it.
func (w *Workspace) Lock(ctx context.Context, purpose string, timeout time.Duration) (unlock func(), err error) {
	unlockState, err := w.Store.Lock(ctx, purpose, timeout)
	if err != nil {
		return nil, err
	}
	release, err := w.host.TakeOver(ctx)
	if err != nil {
		unlockState()
		return nil, err
	}
	return func() {
		release()
		unlockState()
	}, nil
}
