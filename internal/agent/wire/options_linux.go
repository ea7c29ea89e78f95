package wire

import (
	"errors"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func setUserTimeout(conn syscall.Conn, d time.Duration) error {
	return setOption(conn, unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(max(d.Milliseconds(), 1)))
}

// tellDestinations has each datagram come with the address that it was sent to. A socket for both families
// tells of IPv4 in the terms of IPv6.
func tellDestinations(conn syscall.Conn) error {
	if setOption(conn, unix.IPPROTO_IPV6, unix.IPV6_RECVPKTINFO, 1) == nil {
		return nil
	}
	return setOption(conn, unix.IPPROTO_IP, unix.IP_PKTINFO, 1)
}

func setOption(conn syscall.Conn, level, name, value int) error {
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	closed := raw.Control(func(fd uintptr) { err = unix.SetsockoptInt(int(fd), level, name, value) })
	return errors.Join(closed, err)
}
