package wire

import (
	"errors"
	"net"
	"sync/atomic"
	"syscall"
)

// Conn is a connection in TCP, with any TLS taken off.
type Conn struct {
	net.Conn
	tcp        *net.TCPConn
	transcript *Transcript
	// failed takes the errors of TLS. It is nil without that.
	failed func(error)
}

func (c *Conn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.transcript.hear(p[:n])
	if err != nil && c.failed != nil {
		c.failed(err)
	}
	return n, err
}

// Silent reports whether a read would have to wait: the server has neither closed the connection nor sent anything.
func (c *Conn) Silent() (silent bool) {
	raw, err := c.tcp.SyscallConn()
	if err != nil {
		return false
	}
	err = raw.Control(func(fd uintptr) {
		_, _, err := syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK|syscall.MSG_DONTWAIT)
		silent = errors.Is(err, syscall.EAGAIN)
	})
	return err == nil && silent
}

// tapped tells its wire of its first error. The kernel gives the cause only once, and EOF or EPIPE after that.
type tapped struct {
	net.Conn
	wire   *Wire
	failed atomic.Bool
}

func (t *tapped) Read(p []byte) (int, error) {
	n, err := t.Conn.Read(p)
	t.note(err)
	return n, err
}

func (t *tapped) Write(p []byte) (int, error) {
	n, err := t.Conn.Write(p)
	t.note(err)
	return n, err
}

func (t *tapped) note(err error) {
	if err != nil && !t.failed.Swap(true) {
		_ = t.wire.Note(err)
	}
}
