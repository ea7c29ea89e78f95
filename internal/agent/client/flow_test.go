package client

import (
	"context"
	"net"
	"os"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"vlab/internal/agent"
	"vlab/internal/agent/wire"
)

// firewalled is a socket whose datagrams a rule on its own node takes.
type firewalled struct{ net.Conn }

func (firewalled) SetWriteDeadline(time.Time) error { return nil }
func (firewalled) Write([]byte) (int, error)        { return 0, os.NewSyscallError("write", syscall.EPERM) }

type wordless struct{ Datagrams }

func (wordless) Request(Ticket) []byte { return nil }

func TestARuleOnTheClientsOwnNodeActsLikeAnyOther(t *testing.T) {
	for icmp, want := range map[error]agent.Outcome{nil: agent.Timeout, syscall.ECONNREFUSED: agent.Refused} {
		synctest.Test(t, func(t *testing.T) {
			f := &Flow{conn: firewalled{}, language: wordless{}, waiting: map[Ticket]chan<- result{}}
			if icmp != nil {
				time.AfterFunc(time.Millisecond, func() { f.receive(nil, icmp) })
			}
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			if _, err := f.Ask(ctx, 1); wire.Outcome(err) != want {
				t.Errorf("%v, want %s", err, want)
			}
		})
	}
}
