package cell

import (
	"slices"
	"testing"
	"time"

	"vlab/internal/judge"
	"vlab/internal/record"
)

// A fault that always met the timers in one phase would sample one corner of a band.
func TestDelaysSpreadOverThePeriod(t *testing.T) {
	const period = 6 * time.Second
	for seed := range uint64(20) {
		var delays []time.Duration
		for n := range 100 {
			d := delay(seed, n, period)
			if d < 0 || d >= period {
				t.Fatalf("seed %d: run %d waits %s", seed, n, d)
			}
			delays = append(delays, d)
			slices.Sort(delays)
			widest := delays[0] + period - delays[n]
			for i := range n {
				widest = max(widest, delays[i+1]-delays[i])
			}
			// Independent draws would leave a gap of about ln(runs) even shares.
			if even := period / time.Duration(n+1); widest > 2*even {
				t.Fatalf("seed %d: %d runs leave a gap of %s, where even steps are %s", seed, n+1, widest, even)
			}
		}
	}
}

func TestEachDelayIsUniformOverSeeds(t *testing.T) {
	const seeds = 4000
	for _, n := range []int{0, 5} {
		var quarters [4]int
		for seed := range uint64(seeds) {
			quarters[delay(seed, n, 4*time.Second)/time.Second]++
		}
		if slices.Min(quarters[:]) < seeds/4*9/10 {
			t.Errorf("run %d falls into the period's quarters %v times", n, quarters)
		}
	}
}

func TestTheProgressLineHasEachGroupOnce(t *testing.T) {
	run := judge.Run{Record: &record.Run{Groups: []record.Group{{Name: "web"}}}, Metrics: map[string]judge.Value{
		"takeover": {Number: 5}, "outage": {Number: 6}, "web.outage": {Number: 6},
	}}
	if got := summarize(run, nil); got != "takeover 5s, outage 6s" {
		t.Errorf("of one group: %s", got)
	}
	run.Record.Groups = append(run.Record.Groups, record.Group{Name: "feed", Held: true})
	run.Metrics["feed.outage"], run.Metrics["feed.connections_broken"] = judge.Value{Missing: "never"}, judge.Value{Number: 3}
	if got := summarize(run, nil); got != "takeover 5s; web: outage 6s; feed: connections_broken 3" {
		t.Errorf("of two: %s", got)
	}
}
