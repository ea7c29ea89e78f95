package agent

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"vlab/internal/probe"
)

func TestPauseEndsOnAFreshSchedule(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out bytes.Buffer
		a := newAgent(&out, nil)
		after := func(ms time.Duration, call probe.Call) {
			time.Sleep(ms * time.Millisecond)
			if err := a.answer(t.Context(), call, &probe.Reply{}, nil); err != nil {
				t.Fatal(err)
			}
		}
		// Without a protocol, each request fails before it needs a network.
		after(0, probe.Call{Load: &probe.Load{Every: 100 * time.Millisecond, Timeout: time.Second}})
		after(150, probe.Call{Pause: time.Hour})
		after(1000, probe.Call{Resume: true})
		after(110, probe.Call{Pause: time.Second})
		after(1150, probe.Call{Resume: true})
		synctest.Wait()
		a.flush()
		var due []probe.Time
		var got []int64
		for line := range bytes.Lines(out.Bytes()) {
			var m probe.Message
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
