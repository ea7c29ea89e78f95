package judge

import (
	"math/rand/v2"
	"testing"

	"vlab/internal/agent"
)

func TestTrafficCountsAsTheRequestsThemselvesWould(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var traffic Traffic
	failed := make([]bool, 500)
	for i := range failed {
		r := agent.Request{Outcome: agent.OK}
		if failed[i] = i > 100 && i < 200 || i > 300 && random.IntN(3) == 0; failed[i] {
			r.Outcome = agent.Refused
		}
		traffic = traffic.with(at(float64(i)/50), &r)
	}
	for range 1000 {
		from, to := random.IntN(len(failed)), random.IntN(len(failed))
		var want Tally
		for _, f := range failed[from:max(from, to)] {
			if f {
				want.Failed++
			} else {
				want.Served++
			}
		}
		if got := traffic.Count(at(float64(from)/50-0.01), at(float64(to)/50-0.01)); got != want {
			t.Fatalf("requests %d to %d give %+v, want %+v", from, to, got, want)
		}
	}
}
