package judge

import (
	"fmt"
	"maps"
	"slices"

	"vlab/internal/phrase"
	"vlab/internal/stats"
	"vlab/schema"
)

// Finding is what two cells' runs say about one metric.
type Finding string

// The findings. Higher and Lower speak of the second cell.
const (
	Higher       Finding = "higher"
	Lower        Finding = "lower"
	NoDifference Finding = "no detectable difference"
	TooFewRuns   Finding = "too few runs"
	Incomparable Finding = "not comparable"
)

// Comparison sets two cells side by side.
type Comparison struct {
	A, B    Cell
	Inputs  []InputChange
	Metrics []Difference
}

// InputChange is a setting in which two series differ. A side that lacks it is empty.
type InputChange struct {
	Setting, A, B string
}

// Difference is one metric of a [Comparison].
type Difference struct {
	Metric  Metric
	Finding Finding
	// Reason explains TooFewRuns and Incomparable.
	Reason string
	// A and B are the medians, and Change is B less A. Each is nil where there is none.
	A, B, Change *float64
	// Interval is the 95% interval of Change, if the runs allow one.
	Interval *stats.Interval
}

// Compare tells how b differs from a.
func Compare(a, b Cell) Comparison {
	c := Comparison{A: a, B: b, Inputs: inputChanges(a, b)}
	notable, byGroup := slices.Concat(a.Notable(), b.Notable()), slices.Concat(a.ByGroup(), b.ByGroup())
	for _, m := range Metrics(GroupsOf(a, b)...) {
		same := func(other Metric) bool { return other.Plain().Name == m.Plain().Name }
		if m.Group == "" && slices.ContainsFunc(notable, same) || m.Group != "" && a.Has(m) && b.Has(m) && slices.ContainsFunc(byGroup, same) {
			c.Metrics = append(c.Metrics, differ(m, a, b))
		}
	}
	return c
}

func differ(m Metric, a, b Cell) Difference {
	median := func(c Cell) *float64 {
		if x, ok := c.Median(m.Name); ok {
			return &x
		}
		return nil
	}
	d := Difference{Metric: m, A: median(a), B: median(b)}
	if d.A != nil && d.B != nil {
		d.Change = new(tidy(*d.B - *d.A))
	}
	first, lackingA := a.Sample(m.Name)
	second, lackingB := b.Sample(m.Name)
	interval, enough := stats.Shift(first, second)
	interval = stats.Interval{Low: tidy(interval.Low), High: tidy(interval.High)}
	switch {
	// Leaving out the runs that never recovered would make the worse side look the better.
	case lackingA > 0:
		d.Finding, d.Reason = Incomparable, fmt.Sprintf("A lacks it in %d of %s", lackingA, phrase.Count(a.Judged(), "run"))
	case lackingB > 0:
		d.Finding, d.Reason = Incomparable, fmt.Sprintf("B lacks it in %d of %s", lackingB, phrase.Count(b.Judged(), "run"))
	case !enough:
		d.Finding, d.Reason = TooFewRuns, fmt.Sprintf("%d against %d cannot tell, and it takes %d of each", len(first), len(second), stats.FewestForShift)
	case interval.Contains(0):
		d.Finding, d.Interval = NoDifference, &interval
	case interval.Low > 0:
		d.Finding, d.Interval = Higher, &interval
	default:
		d.Finding, d.Interval = Lower, &interval
	}
	return d
}

// inputChanges compares the cells' own settings, and those of what they run on. Two resources stand
// for each other if they have one address, or else the same type and place among the cell's inputs.
func inputChanges(a, b Cell) (changes []InputChange) {
	before, after := a.Series.Inputs, b.Series.Inputs
	unmatched := slices.DeleteFunc(slices.Sorted(maps.Keys(before)), func(addr string) bool { return after[addr] != nil })
	for _, addr := range slices.Sorted(maps.Keys(after)) {
		old := before[addr]
		if i := slices.IndexFunc(unmatched, func(other string) bool { return typeOf(other) == typeOf(addr) }); old == nil && i >= 0 {
			old = before[unmatched[i]]
			unmatched = slices.Delete(unmatched, i, i+1)
		}
		if old == nil {
			changes = append(changes, InputChange{Setting: addr, B: "present"})
			continue
		}
		paths := slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(after[addr]))
		slices.Sort(paths)
		for _, path := range slices.Compact(paths) {
			// Every creation has its own ID, which says nothing about behaviour.
			if path != "id" && old[path] != after[addr][path] {
				changes = append(changes, InputChange{addr + "." + path, old[path], after[addr][path]})
			}
		}
	}
	for _, addr := range unmatched {
		changes = append(changes, InputChange{Setting: addr, A: "present"})
	}
	return changes
}

func typeOf(address string) string {
	addr, _ := schema.ParseAddr(address) // what is no address has the type ""
	return addr.Type
}
