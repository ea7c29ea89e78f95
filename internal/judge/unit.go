package judge

import (
	"math"
	"strconv"
	"time"
)

// Unit is what a metric counts.
type Unit int

// The units.
const (
	Seconds Unit = iota
	Count
	// Share is from 0 to 1.
	Share
)

// Round drops the digits that people do not need: it gives times from a second up to the nearest 10 ms, and shorter
// ones and shares with three digits.
func (u Unit) Round(x float64) float64 {
	switch {
	case u == Count:
		return x
	case math.Abs(x) >= 1:
		return math.Round(x*100) / 100
	}
	return significant(x, 3)
}

// Format writes a rounded value.
func (u Unit) Format(x float64) string { return u.Exact(u.Round(x)) }

// FormatDuration writes a time as a metric of that length would be.
func FormatDuration(d time.Duration) string { return Seconds.Format(seconds(d).Number) }

// Exact is like [Unit.Format], for where the last digit can decide.
func (u Unit) Exact(x float64) string {
	var suffix string
	switch {
	case math.IsInf(x, 1):
		return "never"
	case u != Seconds:
	case x != 0 && math.Abs(x) < 1:
		x, suffix = x*1000, "ms"
	default:
		suffix = "s"
	}
	return strconv.FormatFloat(tidy(x), 'f', -1, 64) + suffix
}

// Signed is [Unit.Format] for a difference.
func (u Unit) Signed(x float64) string {
	if x > 0 && !math.IsInf(x, 1) {
		return "+" + u.Format(x)
	}
	return u.Format(x)
}

func significant(x float64, digits int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', digits-1, 64), 64) // it reads all that FormatFloat writes
	return rounded
}
