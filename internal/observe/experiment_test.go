package observe

import (
	"testing"
	"time"

	"vlab/internal/agent"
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
		load := Clients{Load: agent.Load{Every: test.every, Timeout: time.Second}}
		for _, e := range []Experiment{{Clients: load, Workload: Workload{Replicas: test.replicas}}, {Clients: load, usersReplicas: test.replicas}} {
			if got := e.Settle(); got != test.want {
				t.Errorf("%d replicas, every %s: %s, want %s", test.replicas, test.every, got, test.want)
			}
		}
	}
}
