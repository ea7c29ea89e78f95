package predict_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"vlab/internal/predict"
)

// longestEpisode plays one client whose requests fail by chance until the lost replicas are gone.
func longestEpisode(random *rand.Rand, x predict.Situation, gone time.Duration) (longest time.Duration) {
	first, last := -time.Hour, -time.Hour
	for at := time.Duration(random.Int64N(int64(x.Client.Every))); at < gone; at += x.Client.Every {
		if random.IntN(x.Workload.Replicas) >= x.FewestLost {
			continue
		}
		if at-last >= x.Settle {
			first = at
		}
		last, longest = at, max(longest, at+x.Client.Every-first)
	}
	return longest
}

func TestPartialOutageAgainstASimulation(t *testing.T) {
	const runs, rare = 1000, 1e-3
	random := rand.New(rand.NewPCG(1, 2))
	for _, every := range []time.Duration{20 * time.Millisecond, 100 * time.Millisecond, 400 * time.Millisecond} {
		for _, replicas := range []int{2, 3, 8, 20} {
			x := served()
			x.Client.Every, x.Workload.Replicas = every, replicas
			band, outside := predict.LinkDown(x).Bands["outage"], 0
			for range runs {
				// The earliest removal is the hardest on the band's lower end.
				if outage := longestEpisode(random, x, predict.LostNode(x).Low).Seconds(); outage < band.Low || outage > band.High {
					outside++
				}
			}
			if outside > 3*runs*rare {
				t.Errorf("one of %d replicas, every %s: %d of %d outages are outside %v to %v s", replicas, every, outside, runs, band.Low, band.High)
			}
		}
	}
}
