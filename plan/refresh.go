package plan

import (
	"context"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"vlab/schema"
)

// refreshers bounds the calls to the world that are under way at once.
const refreshers = 8

// refresh asks about each stored resource, except those that are past asking: the tainted, and
// what lives in a home that must be made again.
func (e *Engine) refresh(ctx context.Context, stored *State) (map[schema.Addr]Drift, error) {
	if stored.supposed {
		return nil, nil
	}
	state := stored.Lab
	var mu sync.Mutex
	drifts := map[schema.Addr]Drift{}

	var level []*Resource
	for _, r := range state.All() {
		if r.Args.Home().IsZero() {
			level = append(level, r)
		}
	}
	for len(level) > 0 {
		var next []*Resource
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(refreshers)
		for _, r := range level {
			if r.Status == Tainted {
				continue
			}
			group.Go(func() error {
				drift, err := e.providers[r.Addr.Type].Refresh(ctx, r, state)
				if err != nil {
					return fmt.Errorf("%s: %w", r.Addr, err)
				}
				mu.Lock()
				defer mu.Unlock()
				drifts[r.Addr] = drift
				for _, resident := range state.Residents(r.Addr) {
					if drift.Down {
						drifts[resident.Addr] = Drift{Repair: Update, Reason: r.Addr.String() + " is down"}
					} else if drift.Repair == Keep || drift.Repair == Update {
						next = append(next, resident)
					}
				}
				return nil
			})
		}
		if err := group.Wait(); err != nil {
			return nil, err
		}
		level = next
	}
	return drifts, nil
}
