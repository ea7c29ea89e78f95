package wire

import (
	"context"
	"errors"
	"net"
	"sync"
	"syscall"
)

// backlog keeps what a full socket cannot take, and writes it when there is room.
type backlog struct {
	net.Conn
	tcp    *net.TCPConn
	failed func(error)

	mu     sync.Mutex
	queued []byte
	// flushed is nil while there is no backlog.
	flushed chan struct{}
}

func (b *backlog) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	rest := p
	if b.flushed == nil {
		n, err := b.offer(p)
		if rest = p[n:]; err != nil {
			b.failed(err)
		} else if len(rest) > 0 {
			b.flushed = make(chan struct{})
			go b.flush()
		}
	}
	if b.flushed != nil {
		b.queued = append(b.queued, rest...)
	}
	return len(p), nil
}

// offer writes as much as the socket takes at once.
func (b *backlog) offer(p []byte) (n int, err error) {
	raw, err := b.tcp.SyscallConn()
	if err != nil {
		return 0, err
	}
	closed := raw.Control(func(fd uintptr) { n, err = syscall.Write(int(fd), p) })
	if errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.EINTR) {
		err = nil
	}
	return max(n, 0), errors.Join(closed, err)
}

func (b *backlog) flush() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for len(b.queued) > 0 {
		queued := b.queued
		b.queued = nil
		b.mu.Unlock()
		_, _ = b.Conn.Write(queued) // the reader will fail too
		b.mu.Lock()
	}
	close(b.flushed)
	b.flushed = nil
}

func (b *backlog) await(ctx context.Context) {
	b.mu.Lock()
	flushed := b.flushed
	b.mu.Unlock()
	if flushed != nil {
		select {
		case <-flushed:
		case <-ctx.Done():
		}
	}
}
