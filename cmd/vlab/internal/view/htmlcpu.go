package view

import (
	"fmt"
	"strings"

	"vlab/internal/timeline"
)

// cpuLane is the share of the host's CPU time in use through a run.
type cpuLane struct {
	// Outline is an SVG path in a square of 100, whose top edge is a fully busy host.
	Outline, Peak string
}

// cpuLane leaves a time without a sample empty.
func (a axis) cpuLane(loads []timeline.Load) *cpuLane {
	if len(loads) == 0 {
		return nil
	}
	// Each of 100 columns has its highest sample, so a long run takes no more room and hides no peak.
	var heights [100]int
	var peak float64
	for _, load := range loads {
		e := a.during(load.From, load.To)
		first := int(e.X + 0.5)
		for x := first; e.Width > 0 && x < min(max(int(e.X+e.Width+0.5), first+1), len(heights)); x++ {
			heights[x], peak = max(heights[x], int(100*load.Busy+0.5)), max(peak, load.Busy)
		}
	}
	var outline strings.Builder
	outline.WriteString("M0 100")
	for x, height := range heights {
		if x == 0 || height != heights[x-1] {
			fmt.Fprintf(&outline, "H%dV%d", x, 100-height)
		}
	}
	return &cpuLane{outline.String() + "H100V100Z", fmt.Sprintf("%.0f%%", 100*peak)}
}
