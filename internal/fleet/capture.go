package fleet

import (
	"context"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"vlab/internal/agent"
	"vlab/internal/monitor"
)

// StartCapture has each outside client capture its own packets, the router its sessions with the nodes, and some nodes what
// is asked of them. Any of them may call see at any time, until [Fleet.StopCapture].
func (f *Fleet) StartCapture(ctx context.Context, onNodes map[string]agent.Capture, see func(tap string, packets []agent.Packet)) error {
	wanted := map[*remote]agent.Capture{}
	for name, capture := range onNodes {
		wanted[f.node(name).remote] = capture
	}
	for _, c := range f.where(func(c *client) bool { return c.Node == "" }) {
		wanted[c.remote] = agent.Capture{All: true}
	}
	if f.router != nil {
		wanted[f.router] = agent.Capture{Ports: []uint16{agent.BGPPort, agent.BFDPort}}
	}
	// The outside agent asks everybody for the VIP ten times a second, which no client does.
	asker, err := f.Call(ctx, monitor.Outside, agent.Call{Survey: true})
	if err != nil {
		return err
	}
	f.mu.Lock()
	f.taps, f.captured = slices.Collect(maps.Keys(wanted)), see
	f.mu.Unlock()
	group, ctx := errgroup.WithContext(ctx)
	for r, capture := range wanted {
		capture.Ignore = asker.Survey.MAC
		group.Go(func() error {
			_, err := r.call(ctx, agent.Call{Capture: &capture})
			return err
		})
	}
	return group.Wait()
}

// StopCapture counts the packets that the kernel dropped, and names the agents that did not capture to the end.
func (f *Fleet) StopCapture(ctx context.Context) (dropped int, interrupted []string) {
	var ending sync.WaitGroup
	for _, r := range f.taps {
		ending.Go(func() {
			reply, err := r.call(ctx, agent.Call{EndCapture: true})
			f.mu.Lock()
			defer f.mu.Unlock()
			if dropped += reply.Dropped; err != nil {
				interrupted = append(interrupted, r.name)
			}
		})
	}
	ending.Wait()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.taps, f.captured = nil, nil
	slices.Sort(interrupted)
	return dropped, interrupted
}

func (f *Fleet) seePackets(tap string, packets []agent.Packet) {
	f.mu.Lock()
	see := f.captured
	f.mu.Unlock()
	if see != nil {
		see(tap, packets)
	}
}
