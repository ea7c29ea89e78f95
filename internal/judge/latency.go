package judge

import (
	"fmt"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"vlab/internal/record"
)

func latency(percentile int) Metric {
	return Metric{
		Name: fmt.Sprintf("latency_p%d", percentile), OfClients: true,
		Doc: fmt.Sprintf("The time within which %d%% of the requests ended. Failed requests count too. "+
			"Each request is timed from the moment when it was due to be sent. It covers the time from the fault to the end of the heal.", percentile),
		gauge: func(run *record.Run) gauge {
			const digits = 3
			return &latencyGauge{run, float64(percentile), hdrhistogram.New(1, int64(longestLatency), digits)}
		},
	}
}

const longestLatency = 24 * time.Hour

type latencyGauge struct {
	run        *record.Run
	percentile float64
	times      *hdrhistogram.Histogram
}

func (g *latencyGauge) see(e record.Event) {
	if exposed(e, g.run) {
		_ = g.times.RecordValue(int64(min(max(e.Request.Late+e.Request.Took, 0), longestLatency))) // only a value out of range fails
	}
}

// value is off by at most 0.1% from the histogram, and 0.5% from dropping the digits that are noise.
func (g *latencyGauge) value() Value {
	return Value{Number: significant(time.Duration(g.times.ValueAtPercentile(g.percentile)).Seconds(), 3)}
}
