package daemon

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"vlab/internal/agent"
)

func TestPauseEndsOnAFreshSchedule(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out bytes.Buffer
		a := newDaemon(&out, nil)
		after := func(ms time.Duration, call agent.Call) {
			time.Sleep(ms * time.Millisecond)
			if err := a.answer(t.Context(), call, &agent.Reply{}, nil); err != nil {
				t.Fatal(err)
			}
		}
		// Without an address, each request fails before it needs a network.
		after(0, agent.Call{Load: &agent.Load{Protocol: agent.TCP, Every: 100 * time.Millisecond, Timeout: time.Second}})
		after(150, agent.Call{Pause: time.Hour})
		after(1000, agent.Call{Resume: true})
		after(110, agent.Call{Pause: time.Second})
		after(1150, agent.Call{Resume: true})
		synctest.Wait()
		a.flush()
		var due []agent.Time
		var got []int64
		for line := range bytes.Lines(out.Bytes()) {
			var m agent.Message
			if err := json.Unmarshal(line, &m); err != nil {
				t.Fatal(err)
			}
			due = append(due, m.At.Add(-m.Request.Late))
			got = append(got, due[len(due)-1].Sub(due[0]).Milliseconds())
		}
		if want := []int64{0, 100, 1150, 1250, 2260, 2360}; !slices.Equal(got, want) {
			t.Errorf("requests were due at %v ms, want %v", got, want)
		}
	})
}
