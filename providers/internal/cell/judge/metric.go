// Package judge turns records into metrics, and metrics into verdicts. It needs no cluster, and the
// same records always get the same verdict.
package judge

import (
	"math"
	"slices"
	"time"

	"vlab/internal/probe"
	"vlab/providers/internal/cell/record"
)

// Metric is a number that each run yields. Higher is worse.
type Metric struct {
	Name, Doc string
	Unit      Unit
	// Only limits the runs that have the metric. Without it, all do.
	Only *Scope

	shown prominence
	// Of a rare metric, zero is not worth showing.
	rare  bool
	gauge func(*record.Run) gauge
}

// Scope is the runs that have a metric.
type Scope struct {
	// Words complete "It exists only for".
	Words string
	// has may read only what is known before a run, because plans ask it too.
	has func(*record.Run) bool
}

func withVIP() *Scope {
	return &Scope{"a cell on a kube_vip", func(run *record.Run) bool { return run.Holder != "" }}
}

func withWorkload() *Scope {
	return &Scope{"a cell with a workload", func(run *record.Run) bool { return !run.OfAPI }}
}

// In reports whether a run has the metric.
func (m Metric) In(run *record.Run) bool { return m.Only == nil || m.Only.has(run) }

var metrics = []Metric{
	takeover(), arpMove(), outage(), healOutage(), doubleClaim(), holderChanges(),
	failures(),
	failuresBy(probe.Timeout, "got no answer in time"),
	failuresBy(probe.Refused, "had their connection refused"),
	failuresBy(probe.Reset, "had their connection reset"),
	failuresBy(probe.Unreachable, "found no route to the address"),
	failuresBy(probe.BadStatus, "got an answer with the wrong status"),
	latency(50), latency(99),
	endpointRemoval(), propagation(), restarts(), nodeNotReady(), nodeReturn(), crossZone(),
}

// Metrics returns all metrics, in the order of reports.
func Metrics() []Metric { return slices.Clone(metrics) }

// Lookup returns the metric of that name.
func Lookup(name string) (Metric, bool) {
	if i := slices.IndexFunc(metrics, func(m Metric) bool { return m.Name == name }); i >= 0 {
		return metrics[i], true
	}
	return Metric{}, false
}

// Value is a metric of one run.
type Value struct {
	Number float64
	// Missing says why there is no number, and is empty if there is one.
	Missing string
}

func seconds(d time.Duration) Value { return Value{Number: tidy(d.Round(time.Millisecond).Seconds())} }

// tidy rounds away the noise of floating-point sums, which must not decide a verdict at its bound.
func tidy(x float64) float64 { return math.Round(x*1e9) / 1e9 }

// gauge reads one run's events, in memory that does not grow with its requests.
type gauge interface {
	see(record.Event)
	value() Value
}

// exposed reports whether an event is a request that the fault or its undo could have hurt.
func exposed(e record.Event, run *record.Run) bool {
	return e.Request != nil && e.At.Add(e.Request.Took) >= run.Marks.Inject && e.At <= run.Marks.End
}

// first is a gauge for the time from the fault to the first event that matches.
type first struct {
	run     *record.Run
	matches func(record.Event) bool
	never   string
	at      probe.Time
}

func (f *first) see(e record.Event) {
	if e.At >= f.run.Marks.Inject && (f.at == 0 || e.At < f.at) && f.matches(e) {
		f.at = e.At
	}
}

func (f *first) value() Value {
	if f.at == 0 {
		return Value{Missing: f.never}
	}
	if f.run.CutShort && f.at > f.run.Marks.Undo {
		return Value{Missing: f.never + " while the fault lasted"}
	}
	return seconds(max(f.at.Sub(f.run.Marks.InPlace), 0))
}

// absent is the gauge of a metric that a run cannot have, for this reason.
type absent string

func (absent) see(record.Event) {}
func (a absent) value() Value   { return Value{Missing: string(a)} }
