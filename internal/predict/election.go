package predict

import (
	"math"
	"time"

	"vlab/internal/lab"
)

const (
	// apiTimeout is how long kube-vip waits for one answer from the API server.
	apiTimeout = 10 * time.Second
	// addAddress is how long a new holder takes to put the address on its interface.
	addAddress = 500 * time.Millisecond
	// restart is how long the kubelet takes to notice that a container has ended, and to start it
	// again for the first time.
	restart = 3 * time.Second
)

func times(factor float64, d time.Duration) time.Duration { return time.Duration(factor * float64(d)) }

// twoPolls is the time that the quickest candidate loses by polling: one look to see the Lease's last
// write, from which it counts on its own clock, and one after the count.
func twoPolls(t lab.Timers, candidates int) span {
	// Pauses are even from R to 2.2 R, so two waits have a mean of 1.675 R and a deviation of 0.737 R,
	// and are near enough to normal.
	quantile := 1 - math.Pow(0.5, 1/float64(max(candidates, 1)))
	median := max(1.65+0.737*math.Sqrt2*math.Erfinv(2*quantile-1), 0.2)
	return span{0, times(median, t.Retry), 2 * t.Poll()}
}

// onePoll is the time until the quickest candidate next looks.
func onePoll(t lab.Timers, candidates int) span {
	return span{0, times(1.6*(1-math.Pow(0.5, 1/float64(max(candidates, 1)))), t.Retry), t.Poll()}
}

// expiry is the takeover from a holder that stops renewing. Its last renewal is up to R old by then.
func expiry(s Situation) span {
	t := *s.Timers
	takeover := span{t.Lease - t.Retry, t.Lease - t.Retry/2, t.Lease}.plus(twoPolls(t, s.Candidates))
	if s.ControlPlane {
		// Requests wait while etcd has no leader: up to two election time-outs, and the repeat of a read.
		takeover.high += 2*s.Cluster.EtcdElection + time.Second
	}
	return takeover
}

// announcement is the time from a takeover until clients use the new holder: it adds the address, and
// sends a gratuitous ARP at its next tick.
func announcement(t lab.Timers) span { return span{0, t.ARP / 2, t.ARP + addAddress} }

// refused is when a holder gives up whose renewals fail at once. The next one is up to R away.
func refused(t lab.Timers) span { return between(t.Renew, t.Renew+t.Retry) }

// unanswered is when a holder gives up whose requests vanish. Its release must time out too.
func unanswered(t lab.Timers) span {
	release := min(t.Renew, apiTimeout)
	return refused(t).plus(exactly(release))
}

// overlap is how long after the takeover the old holder still has the address.
func overlap(givesUp, takeover span) span {
	return between(givesUp.low-takeover.high, givesUp.high-takeover.low)
}

// claimed is when the new holder has the address.
func claimed(takeover span) span { return takeover.plus(span{0, 0, addAddress}) }

// vacancy is how long after the old holder has given up the new one still lacks the address.
func vacancy(givesUp, takeover span) span {
	return between(takeover.low-givesUp.high, claimed(takeover).high-givesUp.low)
}

// longestHeal allows for an old holder that leads on after the undo and then blanks the Lease, which
// costs one more election.
func longestHeal(s Situation) time.Duration {
	t := *s.Timers
	return 2*t.Renew + t.Retry + expiry(s).high + t.ARP
}
