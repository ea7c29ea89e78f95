package daemon

import (
	"bytes"
	"context"
	"errors"
	"net"
	"net/netip"
	"runtime"
	"slices"
	"time"

	"vlab/internal/agent"
)

const drainInterval = 200 * time.Millisecond

// tap is a capture under way.
type tap struct {
	ring *ring
	stop context.CancelFunc
	// drained is closed once nothing reads the ring.
	drained chan struct{}
}

func (a *daemon) startCapture(ctx context.Context, wanted agent.Capture) error {
	if a.tap != nil {
		if _, err := a.endCapture(); err != nil {
			return err
		}
	}
	r, err := openRing()
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	drained := make(chan struct{})
	a.tap = &tap{r, stop, drained}
	go func() {
		defer close(drained)
		for f, last := newFilter(wanted), false; !last; a.drain(r, f) {
			select {
			case <-ctx.Done():
				last = true
			case <-time.After(drainInterval):
			}
		}
	}()
	return nil
}

func (a *daemon) endCapture() (dropped int, err error) {
	t := a.tap
	if a.tap = nil; t == nil {
		return 0, errors.New("no capture is under way")
	}
	t.stop()
	<-t.drained
	dropped, err = t.ring.dropped()
	return dropped, errors.Join(err, t.ring.close())
}

// drain reports what the ring has. An agent has one thread, so it lets a client's requests go first between two batches.
func (a *daemon) drain(r *ring, f *filter) {
	const batchSize = 128
	var batch []agent.Packet
	flush := func() {
		a.send(agent.Message{At: a.clock.now(), Packets: batch})
		batch = nil
		runtime.Gosched()
	}
	f.refresh()
	timeOf := a.clock.ofWall()
	for arrived := range r.arrivals() {
		if h := headersOf(arrived.frame); f.wants(arrived, h) {
			arrived.payload = h.kept
			batch = append(batch, agent.Packet{At: timeOf(arrived.wall), Length: ethernetSize + arrived.length, Headers: arrived.bytes()})
		}
		if len(batch) == batchSize {
			flush()
		}
	}
	if len(batch) > 0 {
		flush()
	}
}

// filter picks the packets of an [agent.Capture].
type filter struct {
	agent.Capture
	ignored net.HardwareAddr
	own     map[netip.Addr]bool
}

func newFilter(wanted agent.Capture) *filter {
	ignored, _ := net.ParseMAC(wanted.Ignore) // no frame has the empty one
	return &filter{wanted, ignored, map[netip.Addr]bool{}}
}

// refresh learns the addresses that have come since. A node's first pod brings the one behind which its clients reach that pod.
func (f *filter) refresh() {
	if len(f.Ports) == 0 {
		return
	}
	addrs, _ := net.InterfaceAddrs() // the known ones stay
	for _, addr := range addrs {
		if prefix, err := netip.ParsePrefix(addr.String()); err == nil && !prefix.Addr().IsLoopback() {
			f.own[prefix.Addr()] = true
		}
	}
}

func (f *filter) wants(a arrival, h headers) bool {
	switch {
	case h.kept == nil || bytes.Equal(a.from, f.ignored):
		return false
	case h.control || f.All:
		return true
	case a.sent && slices.Contains(f.Pods, h.to.Addr()), !a.sent && slices.Contains(f.Pods, h.from.Addr()):
		return true
	}
	return (f.own[h.from.Addr()] || f.own[h.to.Addr()]) && (slices.Contains(f.Ports, h.from.Port()) || slices.Contains(f.Ports, h.to.Port()))
}
