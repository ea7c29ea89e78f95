package timeline

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"vlab/internal/agent"
	"vlab/internal/record"
)

func TestThinningTheCPUSamplesKeepsTheirPeak(t *testing.T) {
	var events []record.Event
	for second := range 3 * mostStretches {
		sample := agent.CPU{Over: time.Second, Busy: 0.1}
		if second == 301 {
			sample.Busy = 0.9
		}
		events = append(events, record.Event{At: at(second), CPU: &sample})
	}
	loads := read(t, faulted(), events...).CPU
	highest := slices.MaxFunc(loads, func(a, b Load) int { return cmp.Compare(a.Busy, b.Busy) })
	if len(loads) > mostStretches || highest.Busy != 0.9 || highest.From > 300*time.Second || highest.To < 301*time.Second {
		t.Errorf("%d loads, of which the highest is %+v", len(loads), highest)
	}
}
