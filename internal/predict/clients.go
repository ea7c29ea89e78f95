package predict

import (
	"math"
	"time"
)

// Rare is the chance, for one client in one run, below which a band leaves an outcome out.
const Rare = 1e-3

// Blurred is how clients see a time in which nobody answers.
func Blurred(s Situation, down Span) Span {
	if s.ClientTimeout > time.Second {
		down.Low -= s.ClientTimeout // TCP sends a lost SYN again after a second, within the same request
	}
	if s.ClientEvery > 100*time.Millisecond {
		down.Low, down.High = down.Low-s.ClientEvery, down.High+s.ClientEvery // sparse requests blur both ends
	}
	return down
}

// partial is how clients see a time in which only the requests for some replicas, or some next hops, fail. Each request
// picks one of all at random.
func partial(s Situation, lost, all int, down Span) Span {
	share := float64(lost) / float64(all)
	failures := share * float64(down.High) / float64(s.ClientEvery)
	// The settling time without a failure ends an episode, which may then be of any length.
	if quiet := math.Pow(1-share, float64(s.Settle/s.ClientEvery-1)); max(failures, 1)*quiet > Rare {
		return Blurred(s, Between(0, down.High))
	}
	down.Low -= 10 * time.Duration(all) * s.ClientEvery / time.Duration(lost)
	return Blurred(s, down)
}

// streak is the longest that a client's requests all go to lost replicas by chance, during some time.
func streak(s Situation, during time.Duration) time.Duration {
	share := float64(s.MostLost) / float64(s.Workload.Replicas)
	requests := max(float64(during/s.ClientEvery), 1)
	return time.Duration(math.Ceil(math.Log(Rare/requests)/math.Log(share))) * s.ClientEvery
}

// Down predicts a time in which every request fails.
func (m *Model) Down(s Span) {
	m.Time("outage", s)
	m.Time("blackout", s)
}

// Unharmed predicts that clients are never down.
func (m *Model) Unharmed() { m.Down(Span{}) }
