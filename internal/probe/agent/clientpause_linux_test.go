package agent

import (
	"encoding/json"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"vlab/internal/probe"
)

// dueTimes notes when each reported request was due.
type dueTimes struct {
	mu  sync.Mutex
	all []probe.Time
}

func (d *dueTimes) Write(line []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	var m probe.Message
	err := json.Unmarshal(line, &m)
	d.all = append(d.all, m.At.Add(-m.Request.Late))
	return len(line), err
}

func TestPauseEndsOnAFreshSchedule(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var due dueTimes
		a := newAgent(&due, nil)
		after := func(ms time.Duration, call probe.Call) (reply probe.Reply) {
			time.Sleep(ms * time.Millisecond)
			if err := a.answer(t.Context(), call, &reply, nil); err != nil {
				t.Fatal(err)
			}
			return reply
		}
		// Without a protocol, each request fails before it needs a network.
		after(0, probe.Call{Load: &probe.Load{Every: 100 * time.Millisecond, Timeout: time.Second}})
		after(150, probe.Call{Pause: time.Hour})
		if after(1000, probe.Call{Resume: true}).Expired {
			t.Error("the first pause had not expired")
		}
		after(110, probe.Call{Pause: time.Second})
		if !after(1150, probe.Call{Resume: true}).Expired {
			t.Error("the second pause had expired")
		}
		synctest.Wait()
		var got []int64
		for _, at := range due.all {
			got = append(got, at.Sub(due.all[0]).Milliseconds())
		}
		if want := []int64{0, 100, 1150, 1250, 2260, 2360}; !slices.Equal(got, want) {
			t.Errorf("requests were due at %v ms, want %v", got, want)
		}
	})
}
