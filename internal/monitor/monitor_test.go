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
		{agent.Request{Outcome: agent.OK}, "the clients have not gone 1s without a failure: a request of client1 failed (status 404)"},
	} {
		l.See("client1", agent.Message{At: agent.Time(i + 1), Request: &step.request})
		if _, err := l.Steady(0, time.Second); err == nil || err.Error() != step.want {
			t.Errorf("got %v, want %s", err, step.want)
		}
	}
}

func TestABreakThatCostsNoRequestStartsTheSettlingAnew(t *testing.T) {
	for ended, steadyFrom := range map[agent.Outcome]int{agent.OK: 3, agent.Reset: 5} {
		l, second := New([]string{"client1"}), agent.Time(time.Second)
		for now := 1; now <= 6; now++ {
			if now == 3 {
				l.See("client1", agent.Message{At: 3 * second, Connection: &agent.Connection{Ended: ended}})
			}
			l.See("client1", agent.Message{At: agent.Time(now) * second, Request: &agent.Request{Outcome: agent.OK}})
			if _, err := l.Steady(0, 2*time.Second); (err == nil) != (now >= steadyFrom) {
				t.Errorf("%s, after %d s: %v", ended, now, err)
			}
		}
	}
}
