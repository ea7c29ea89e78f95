package tune

import (
	"cmp"
	"math"
	"slices"
	"time"

	"vlab/internal/record"
)

// Combinations returns how many the axes have, or [math.MaxInt] if they have more.
func Combinations(vary []record.Axis) int {
	product := 1
	for _, axis := range vary {
		if n := len(axis.Values); n > 0 && product > math.MaxInt/n {
			return math.MaxInt
		}
		product *= len(axis.Values)
	}
	return product
}

// Picks returns the n-th combination, from 0.
func Picks(vary []record.Axis, n int) []int {
	picks := make([]int, len(vary))
	for i, axis := range slices.Backward(vary) {
		n, picks[i] = n/len(axis.Values), n%len(axis.Values)
	}
	return picks
}

// Settings spells a combination out.
func Settings(vary []record.Axis, picks []int) map[string]string {
	settings := make(map[string]string, len(vary))
	for i, axis := range vary {
		settings[axis.Key] = axis.Values[picks[i]]
	}
	return settings
}

// Rank gives a question its options, its front and the counts of what the models rule out. It reorders valid.
func Rank(q *record.Tune, valid []record.Option) {
	gentler := byGentleness(q.Vary)
	slices.SortFunc(valid, func(a, b record.Option) int {
		if order := cmp.Or(cmp.Compare(expected(a.Predicted), expected(b.Predicted)), cmp.Compare(b.RidesOut, a.RidesOut)); order != 0 {
			return order
		}
		return gentler(a.Picks, b.Picks)
	})
	var longest time.Duration
	for _, o := range valid {
		if o.Predicted != nil && o.RidesOut > longest {
			q.Front, longest = append(q.Front, o), o.RidesOut
		}
		if o.Breaks == "" {
			q.Options = append(q.Options, o)
		} else {
			q.RuledOut = Drop(q.RuledOut, o.Breaks, "")
		}
	}
}

// Drop counts one more combination for a reason.
func Drop(dropped []record.Dropped, reason, example string) []record.Dropped {
	i := slices.IndexFunc(dropped, func(d record.Dropped) bool { return d.Reason == reason })
	if i < 0 {
		return append(dropped, record.Dropped{Count: 1, Reason: reason, Example: example})
	}
	dropped[i].Count++
	return dropped
}

// expected is the figure by which a band ranks. No band ranks last.
func expected(band *record.Band) float64 {
	if band == nil {
		return math.Inf(1)
	}
	return band.Expected()
}

// byGentleness puts longer timers first, since they leave more margin and make less load. Other values stay in the order
// of their list.
func byGentleness(vary []record.Axis) func(a, b []int) int {
	lengths := make([][]time.Duration, len(vary))
	for i, axis := range vary {
		for _, value := range axis.Values {
			d, _ := time.ParseDuration(value)
			lengths[i] = append(lengths[i], d)
		}
	}
	return func(a, b []int) int {
		for i := range vary {
			if order := cmp.Or(cmp.Compare(lengths[i][b[i]], lengths[i][a[i]]), cmp.Compare(a[i], b[i])); order != 0 {
				return order
			}
		}
		return 0
	}
}
