package wire

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"syscall"

	"vlab/internal/agent"
)

// Outcome says what an error tells of the network.
func Outcome(err error) agent.Outcome {
	is := func(targets ...error) bool {
		return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
	}
	switch {
	case is(context.DeadlineExceeded, os.ErrDeadlineExceeded, syscall.ETIMEDOUT):
		return agent.Timeout
	case is(syscall.ECONNREFUSED):
		return agent.Refused
	case is(syscall.ECONNRESET, syscall.EPIPE, io.EOF, io.ErrUnexpectedEOF):
		return agent.Reset
	case is(syscall.EHOSTUNREACH, syscall.ENETUNREACH):
		return agent.Unreachable
	default:
		return agent.OtherError
	}
}
