package experiment

import (
	"testing"
	"time"

	"vlab/internal/agent"
	"vlab/internal/workload"
)

func TestSparseClientsTakeLongerToSettle(t *testing.T) {
	for _, test := range []struct {
		replicas    int
		every, want time.Duration
	}{
		{2, 20 * time.Millisecond, 2 * time.Second},
		{1, time.Second, 5 * time.Second},
		{2, time.Second, 20 * time.Second},
		{6, 500 * time.Millisecond, 38 * time.Second},
	} {
		load := Clients{{Load: agent.Load{Every: test.every, Timeout: time.Second}}}
		e := Experiment{Clients: load, Workload: workload.Spec{Replicas: test.replicas}}
		if got := e.Settle(); got != test.want {
			t.Errorf("%d replicas, every %s: %s, want %s", test.replicas, test.every, got, test.want)
		}
	}
}
