package view

import (
	"math"
	"strings"
	"testing"

	"vlab/internal/judge"
)

func TestAScaleKeepsItsUnit(t *testing.T) {
	for _, test := range []struct {
		metric string
		value  float64
		want   string
	}{
		{"outage", 0, "0s"}, {"outage", 0.0204, "0.02s"}, {"outage", 0.78, "0.78s"}, {"web.outage", 152.346, "152.35s"}, {"outage", math.Inf(1), "never"},
		{"latency_p50", 0.000412, "0.412ms"}, {"web.latency_p99", 1.01, "1010ms"}, {"latency_p50", 0.50149, "501ms"},
		{"failures", 61.5, "61.5"},
	} {
		m, _ := judge.Lookup(test.metric)
		if got := scaleOf(m).format(test.value); got != test.want {
			t.Errorf("%s of %v is %q, want %q", test.metric, test.value, got, test.want)
		}
	}
}

func TestAnAxisHasRoundTicks(t *testing.T) {
	for high, want := range map[float64]string{
		0: "0s (0.2s) 0.4s (0.6s) 0.8s (1s)", 0.021: "0s 0.005s 0.01s 0.015s 0.02s", 52.9: "0s (10s) 20s (30s) 40s (50s)",
	} {
		labels := each(ofSeconds.axis(high).Ticks, func(t tick) string {
			if t.Minor {
				return "(" + t.Label + ")"
			}
			return t.Label
		})
		if got := strings.Join(labels, " "); got != want {
			t.Errorf("up to %v: got %q, want %q", high, got, want)
		}
	}
}
