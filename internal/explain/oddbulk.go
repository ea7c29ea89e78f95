package explain

// bulk is the values of a metric's runs, less a few at either end. It assumes no distribution: a failover's time is spread
// evenly over a timer's period, or bunched at the steps of a back-off, and a rule by the median's deviation fails on both.
type bulk struct {
	sorted []float64
	// outliers is the most values that can be far out on one side.
	outliers int
	// A time is far from another if the longer exceeds the shorter times factor, plus margin.
	factor, margin float64
	// overridesBand is set if even a value that a model predicts can be far out.
	overridesBand bool
}

// bulksOf returns the tests that a sample is large enough for.
func bulksOf(sorted []float64) (all []bulk) {
	const few, many = 5, 20
	n := len(sorted)
	// One run in six may well be the only one that needed another retransmission, which doubles a time and adds a second.
	if n >= few {
		all = append(all, bulk{sorted: sorted, outliers: max(n/10, 1), factor: 2, margin: 1.5})
	}
	if n >= many {
		all = append(all, bulk{sorted: sorted, outliers: max(n/50, 1), factor: 1.25, margin: 0.5, overridesBand: true})
	}
	return all
}

// far reports whether x is far from the bulk, which it returns. Of n values that are spread evenly, the highest is so many
// widths above the others with a chance of (1+widths)^(2-n).
func (b bulk) far(x float64) (low, high float64, far bool) {
	const widths = 3
	// A small sample cannot spare a value at the other end.
	last, other := len(b.sorted)-1, len(b.sorted)/10
	if low, high = b.sorted[other], b.sorted[last-b.outliers]; x > high {
		return low, high, x-high > widths*(high-low) && x > b.factor*high+b.margin
	}
	low, high = b.sorted[b.outliers], b.sorted[last-other]
	return low, high, low-x > widths*(high-low) && low > b.factor*x+b.margin
}
