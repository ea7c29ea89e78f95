package monitor

import (
	"testing"
	"time"

	"vlab/internal/agent"
)

func TestAWaitForClientsSaysWhatTheySaw(t *testing.T) {
	l := New([]string{"client1"})
	for i, step := range []struct {
		request agent.Request
		want    string
	}{
		{agent.Request{Outcome: agent.BadStatus, Status: "404"}, "the requests of client1 fail (status 404)"},
		{agent.Request{Outcome: agent.OK}, "the clients have not succeeded for 1s on end: a request of client1 failed (status 404)"},
	} {
		l.See("client1", agent.Message{At: agent.Time(i + 1), Request: &step.request})
		if _, err := l.Steady(0, time.Second); err == nil || err.Error() != step.want {
			t.Errorf("got %v, want %s", err, step.want)
		}
	}
}
