package run_test

import (
	"testing"
	"testing/synctest"
	"time"

	"vlab/internal/agent"
	"vlab/internal/judge"
)

// A flow that reaches a node before kube-proxy's rules stays dead for as long as it sends.
func TestHeldConnectionsAreMadeAfterTheReset(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := lab(t, block{kind: "none", hold: s})
		e.Clients[0].Reuse = agent.Held
		w := newWorld(t, e, 0)
		w.routable = w.now().Add(500 * time.Millisecond)
		summary, err := w.run(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		r, err := judge.Measure(summary, w)
		if failures := r.Metrics["failures"]; err != nil || r.Void != "" || failures != (judge.Value{}) {
			t.Errorf("void %q, failures %+v, error %v: want a valid run without any", r.Void, failures, err)
		}
	})
}
