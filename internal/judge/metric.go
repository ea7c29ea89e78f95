// Package judge turns records into metrics, and metrics into verdicts. It needs no cluster, and the
// same records always get the same verdict.
package judge

import (
	"math"
	"slices"
	"time"

	"vlab/internal/agent"
	"vlab/internal/record"
)

// Metric is a number that each run yields. Higher is worse.
type Metric struct {
	Name, Doc string
	Unit      Unit
	// Only limits the runs that have the metric. Without it, all do.
	Only *Scope
	// OfRequests is set for a time in which requests failed. A run that did not recover has none.
	OfRequests bool
	// OfFirstTries is set if it disregards retries. Over all groups, it includes those that have none.
	OfFirstTries bool
	// OfClients is set if each group of clients has a value of its own, and Group names the one whose value this is.
	OfClients bool
	Group     string

	shown prominence
	// Of a rare metric, zero is not worth showing.
	rare bool
	// owed is set if every valid run should have a value, so that its lack is worth showing.
	owed  bool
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
	return &Scope{"a cell with a VIP", func(run *record.Run) bool { return run.Holder != "" }}
}

func onLink() *Scope {
	return &Scope{"a VIP that is announced by ARP or NDP", func(run *record.Run) bool { return run.Holder != "" && !run.Routed }}
}

func withLease() *Scope {
	return &Scope{"a VIP whose holder a Lease names", func(run *record.Run) bool { return run.Holder != "" && !run.NoLease }}
}

func withWorkload() *Scope {
	return &Scope{"a cell with a workload", func(run *record.Run) bool { return !run.OfAPI }}
}

// In reports whether a run has the metric.
func (m Metric) In(run *record.Run) bool { return m.Only == nil || m.Only.has(run) }

var metrics = []Metric{
	takeover(), arpMove(), outage(), networkOutage(), healOutage(), newcomerOutage(), blackout(), connectionStall(), connectionsBroken(),
	unclaimed(), doubleClaim(), holderChanges(), repairs(), failedStandbys(),
	failures(), networkFailures(), retries(),
	failuresBy(agent.Timeout, "got no answer in time"),
	failuresBy(agent.Refused, "had their connection refused"),
	failuresBy(agent.Reset, "had their connection reset"),
	failuresBy(agent.Unreachable, "found no route to the address"),
	failuresBy(agent.BadStatus, "got an answer with the wrong status"),
	latency(50), latency(99),
	endpointRemoval(), propagation(), restarts(), nodeNotReady(), nodeReturn(), crossZone(),
}

// Metrics returns all metrics in the order of reports, and behind them those of each of some groups of clients.
func Metrics(groups ...string) []Metric {
	all := slices.Clone(metrics)
	for _, group := range groups {
		for _, m := range metrics {
			if m.OfClients {
				all = append(all, m.Of(group))
			}
		}
	}
	return all
}

// MetricsIn returns the [Metrics] that a run has, also those of its named groups. An outline of the run will do.
func MetricsIn(run *record.Run) []Metric {
	return slices.DeleteFunc(Metrics(run.GroupNames()...), func(m Metric) bool { return !m.In(run) })
}

// Lookup returns the metric of that name, which may be qualified by a group.
func Lookup(name string) (Metric, bool) {
	group, plain := record.Unqualify(name)
	i := slices.IndexFunc(metrics, func(m Metric) bool { return m.Name == plain })
	if i < 0 || plain != name && (group == "" || !metrics[i].OfClients) {
		return Metric{}, false
	}
	return metrics[i].Of(group), true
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

// atRisk reports whether an event is a request that the fault or its undo could have hurt.
func atRisk(e record.Event, run *record.Run) bool {
	return e.Request != nil && e.At.Add(e.Request.Took) >= run.Marks.Inject && e.At <= run.Marks.End
}

// exposed is atRisk for the cell's own clients.
func exposed(e record.Event, run *record.Run) bool {
	return atRisk(e, run) && !record.IsNewcomer(e.From)
}
