// Package judge turns records into metrics, and metrics into verdicts. It needs no cluster, and the
// same records always get the same verdict.
package judge

import (
	"math"
	"slices"
	"strconv"
	"time"

	"vlab/internal/probe"
	"vlab/providers/internal/cell/record"
)

// Metric is a number that each run yields.
type Metric struct {
	Name, Doc string
	Unit      Unit
	// NeedsVIP metrics exist only for cells on a kube_vip.
	NeedsVIP bool

	gauge func(*record.Run) gauge
}

// Metrics returns all metrics, in the order of reports.
func Metrics() []Metric { return []Metric{takeover(), arpMove(), outage(), failures()} }

// Lookup returns the metric of that name.
func Lookup(name string) (Metric, bool) {
	all := Metrics()
	if i := slices.IndexFunc(all, func(m Metric) bool { return m.Name == name }); i >= 0 {
		return all[i], true
	}
	return Metric{}, false
}

// Unit is what a metric counts.
type Unit int

// The units.
const (
	Seconds Unit = iota
	Count
)

// Format writes a value for people. Times are rounded to 10 ms.
func (u Unit) Format(x float64) string {
	if u == Count {
		return strconv.FormatFloat(x, 'f', -1, 64)
	}
	return strconv.FormatFloat(math.Round(x*100)/100, 'f', -1, 64) + "s"
}

// Exact is like [Unit.Format], for where the last millisecond can decide.
func (u Unit) Exact(x float64) string {
	if u == Count {
		return u.Format(x)
	}
	return strconv.FormatFloat(tidy(x), 'f', -1, 64) + "s"
}

// Value is a metric of one run.
type Value struct {
	Number float64
	// Missing says why there is no number, and is empty if there is one.
	Missing string
}

func seconds(d time.Duration) Value { return Value{Number: tidy(d.Round(time.Millisecond).Seconds())} }

// tidy rounds away the noise of floating-point sums, which must not decide a verdict at its bound.
func tidy(x float64) float64 { return math.Round(x*1e6) / 1e6 }

// gauge reads one run's events, in constant memory.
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
