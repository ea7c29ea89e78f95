package predict

import "time"

// Span is a band of time. A negative median is none.
type Span struct {
	Low, Median, High time.Duration
}

// Between returns a span without a median.
func Between(low, high time.Duration) Span { return Span{low, -1, high} }

// Exactly returns a span of no width.
func Exactly(d time.Duration) Span { return Span{d, d, d} }

// Plus returns the span of one time after another.
func (s Span) Plus(other Span) Span {
	sum := Between(s.Low+other.Low, s.High+other.High)
	if s.Median >= 0 && other.Median >= 0 {
		sum.Median = s.Median + other.Median
	}
	return sum
}

// OrLater is the later of two spans. It has a median only if that is always the same one.
func (s Span) OrLater(other Span) Span {
	switch {
	case s.High <= other.Low:
		return other
	case other.High <= s.Low:
		return s
	}
	return Between(max(s.Low, other.Low), max(s.High, other.High))
}

// typical is the median, or else the middle.
func (s Span) typical() time.Duration {
	if s.Median >= 0 {
		return s.Median
	}
	return (s.Low + s.High) / 2
}
