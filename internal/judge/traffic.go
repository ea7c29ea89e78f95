package judge

import (
	"math"
	"slices"
	"time"

	"vlab/internal/agent"
)

// Traffic is how the requests of one client fared, by the times at which they were sent.
type Traffic []Streak

// Streak is requests in a row that fared alike, or that were sent within [streakResolution].
type Streak struct {
	First, Last agent.Time
	Tally
}

// streakResolution keeps the streaks from growing in number with the rate of requests.
const streakResolution = 10 * time.Millisecond

// Tally counts requests. Of those that Failed, Unanswered timed out or took longer than [Tolerance] to fail.
type Tally struct{ Served, Failed, Unanswered int }

// Requests returns the number of all.
func (t Tally) Requests() int { return t.Served + t.Failed }

// Plus adds two tallies.
func (t Tally) Plus(u Tally) Tally {
	return Tally{t.Served + u.Served, t.Failed + u.Failed, t.Unanswered + u.Unanswered}
}

func (t Traffic) with(at agent.Time, r *agent.Request) Traffic {
	one := Tally{Failed: 1}
	switch {
	case r.Outcome == agent.OK:
		one = Tally{Served: 1}
	case r.Outcome == agent.Timeout || r.Took > Tolerance:
		one.Unanswered = 1
	}
	if len(t) > 0 {
		last := &t[len(t)-1]
		if sum := last.Plus(one); sum.Served == 0 || sum.Failed == 0 || at.Sub(last.First) < streakResolution {
			last.Last, last.Tally = at, sum
			return t
		}
	}
	return append(t, Streak{at, at, one})
}

// around returns a copy of the streaks that reach into a time.
func (t Traffic) around(from, to agent.Time) (part Traffic) {
	for _, s := range t {
		if s.Last >= from && s.First <= to {
			part = append(part, s)
		}
	}
	return part
}

// Count tallies the requests that were sent from one time until before another. Clients keep a steady rate, so it takes those
// of a streak to be evenly spaced.
func (t Traffic) Count(from, to agent.Time) (sum Tally) {
	start, _ := slices.BinarySearchFunc(t, from, func(s Streak, at agent.Time) int { return int(s.Last - at) })
	for _, s := range t[start:] {
		if s.First >= to || from >= to {
			break
		}
		share := float64(s.sentBefore(to)-s.sentBefore(from)) / float64(s.Requests())
		part := func(n int) int { return int(math.Round(float64(n) * share)) }
		sum = sum.Plus(Tally{part(s.Served), part(s.Failed), part(s.Unanswered)})
	}
	return sum
}

func (s Streak) sentBefore(at agent.Time) int {
	switch {
	case at <= s.First:
		return 0
	case at > s.Last:
		return s.Requests()
	}
	return int(math.Ceil(float64(at-s.First) / float64(s.Last-s.First) * float64(s.Requests()-1)))
}
