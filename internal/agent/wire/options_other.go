//go:build !linux

package wire

import (
	"errors"
	"syscall"
	"time"
)

// Clients and servers run only on Linux. Elsewhere vlab needs no more than the rules of their protocols.

func setUserTimeout(syscall.Conn, time.Duration) error { return errors.ErrUnsupported }
func tellDestinations(syscall.Conn) error              { return errors.ErrUnsupported }
