package judge

import "vlab/internal/record"

// Forecast is what a plan can say about one metric of a cell.
type Forecast struct {
	Metric Metric
	// Before is the band of the series that the plan starts from. Either band may be nil.
	Before, Band *record.Band
	// Unpredicted, if set, says why there is no Band.
	Unpredicted string
	// Measured is the last median, or nil.
	Measured *float64
	// Expected words the expectations.
	Expected []string
}
