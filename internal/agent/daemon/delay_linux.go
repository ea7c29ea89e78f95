package daemon

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"vlab/internal/agent"
)

// startDelay records even a delay that fails to start, so that its undo clears what there is of it.
func (n *kindNode) startDelay(id string, delay agent.Delay) error {
	line := &delayLine{Delay: delay}
	err := line.start(n)
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.delays == nil {
		n.delays = map[string][]*delayLine{}
	}
	n.delays[id] = append(n.delays[id], line)
	return err
}

func (n *kindNode) endDelays(id string) (err error) {
	if id == "" {
		return nil
	}
	n.mu.Lock()
	lines := n.delays[id]
	delete(n.delays, id)
	n.mu.Unlock()
	for _, line := range lines {
		err = errors.Join(err, line.end())
	}
	return err
}

// delayLine needs neither netem nor NFQUEUE. Frames that are about to leave a link are diverted to a
// tap device, and put on the link later. That is after routing and NAT, so open connections notice
// nothing but the delay.
type delayLine struct {
	agent.Delay
	// ends undo what start has done, last first.
	ends []func() error
}

type heldFrame struct {
	bytes []byte
	due   time.Time
}

// delayedMark lets a frame that has been delayed pass.
const delayedMark = 0x766c0000

func (l *delayLine) start(n *kindNode) error {
	link, match, err := n.linkTo(l.To)
	if err != nil {
		return err
	}
	out, err := unix.Socket(unix.AF_PACKET, unix.SOCK_RAW|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return fmt.Errorf("open a socket: %w", err)
	}
	l.ends = append(l.ends, func() error { return unix.Close(out) })
	if err := unix.SetsockoptInt(out, unix.SOL_SOCKET, unix.SO_MARK, delayedMark); err != nil {
		return fmt.Errorf("mark a socket: %w", err)
	}
	tap, device, err := n.openTap()
	if err != nil {
		return err
	}

	const mostHeld = 1 << 15
	held, sent := make(chan heldFrame, mostHeld), make(chan struct{})
	holding, release := context.WithCancel(context.Background())
	go l.collect(tap, device.HardwareAddr, held)
	go func() {
		defer close(sent)
		forward(holding, held, out, link.Index)
	}()
	l.ends = append(l.ends, func() error {
		release()
		// The last frames that were diverted may still wait in the device.
		const drain = 10 * time.Millisecond
		err := tap.SetReadDeadline(time.Now().Add(drain))
		<-sent
		return errors.Join(err, tap.Close())
	})

	restore, err := n.divert(link.Name, match, device.Name)
	if err == nil {
		l.ends = append(l.ends, func() error { restore(); return nil })
	}
	return err
}

func (l *delayLine) end() (err error) {
	for _, end := range slices.Backward(l.ends) {
		err = errors.Join(err, end())
	}
	return err
}

// collect reads frames until the tap's deadline, except those that the tap itself sends.
func (l *delayLine) collect(tap *os.File, own net.HardwareAddr, held chan<- heldFrame) {
	defer close(held)
	for buffer := make([]byte, 1<<17); ; {
		n, err := tap.Read(buffer)
		if err != nil {
			return
		}
		if source := buffer[6:12]; !bytes.Equal(source, own) {
			held <- heldFrame{bytes.Clone(buffer[:n]), time.Now().Add(l.By - l.Jitter + rand.N(2*l.Jitter+1))}
		}
	}
}

// forward sends each frame when it is due, or at once when holding is done.
func forward(holding context.Context, held <-chan heldFrame, socket, link int) {
	for frame := range held {
		select {
		case <-time.After(time.Until(frame.due)):
		case <-holding.Done():
		}
		to := &unix.SockaddrLinklayer{Ifindex: link, Protocol: binary.NativeEndian.Uint16(frame.bytes[12:])}
		_ = unix.Sendto(socket, frame.bytes, 0, to) // a link that is down or gone loses it, as it would have
	}
}
