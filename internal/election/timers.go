// Package election has what all load balancers share that elect the VIP's holder with client-go: the model of the
// elector's timers, and a watch on its Lease.
package election

import (
	"math"
	"time"

	"vlab/internal/predict"
)

// Timers are an elector's lease duration, renew deadline and retry period.
type Timers struct {
	Lease, Renew, Retry time.Duration
}

const (
	// DeadConnection is how long client-go keeps to an API server that has fallen silent: 30 s until a ping, and 15 s for that.
	DeadConnection = 45 * time.Second
	// Claim is how long a new holder takes to answer for the address.
	Claim = 500 * time.Millisecond
)

// LeaseTooShort reports whether client-go refuses the lease duration, which must exceed the renew deadline.
func (t Timers) LeaseTooShort() bool { return t.Lease <= t.Renew }

// RenewTooShort reports whether client-go refuses the renew deadline, which must exceed 1.2 retry periods.
func (t Timers) RenewTooShort() bool { return 10*t.Renew <= 12*t.Retry }

// Poll is the longest pause between two looks of a candidate at the Lease: client-go adds up to
// 1.2 retry periods of jitter.
func (t Timers) Poll() time.Duration { return t.Retry * 22 / 10 }

// Period is a whole number of both the retry period and the pause between two announcements, if there is a short one.
func (t Timers) Period(announce time.Duration) time.Duration {
	longer := max(t.Retry, announce)
	for period := longer; period < 3*longer; period += longer {
		if period%t.Retry == 0 && (announce == 0 || period%announce == 0) {
			return period
		}
	}
	return 3 * longer
}

func times(factor float64, d time.Duration) time.Duration { return time.Duration(factor * float64(d)) }

// TwoPolls is the time that the quickest candidate loses by polling: one look to see the Lease's last
// write, from which it counts on its own clock, and one after the count.
func (t Timers) TwoPolls(candidates int) predict.Span {
	// Pauses are even from R to 2.2 R, so two waits have a median of 1.65 R and a deviation of 0.737 R,
	// and are near enough to normal.
	quantile := 1 - math.Pow(0.5, 1/float64(max(candidates, 1)))
	median := max(1.65+0.737*math.Sqrt2*math.Erfinv(2*quantile-1), 0.2)
	return predict.Span{Median: times(median, t.Retry), High: 2 * t.Poll()}
}

// OnePoll is the time until the quickest candidate next looks.
func (t Timers) OnePoll(candidates int) predict.Span {
	return predict.Span{Median: times(1.6*(1-math.Pow(0.5, 1/float64(max(candidates, 1)))), t.Retry), High: t.Poll()}
}

// Refused is when a holder gives up whose renewals fail at once. The next one is up to R away.
func (t Timers) Refused() predict.Span { return predict.Between(t.Renew, t.Renew+t.Retry) }
