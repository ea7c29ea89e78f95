package timeline

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"vlab/internal/agent"
)

// Load is the share of the host's CPU time that was in use for some time.
type Load struct {
	From, To time.Duration
	Busy     float64
}

// cpu keeps a sample that ends at a time.
func (b *builder) cpu(at time.Duration, sample agent.CPU) {
	b.samples = append(b.samples, Load{at - sample.Over, at, sample.Busy})
}

// loads notes each time in which the host had nothing to spare, and thins the samples out for a chart.
func (b *builder) loads() {
	const saturated, shortest = 0.95, time.Second
	for i := 0; i < len(b.samples); i++ {
		first := i
		for i < len(b.samples) && b.samples[i].Busy >= saturated {
			i++
		}
		if i == first {
			continue
		}
		if l := mean(b.samples[first:i]); l.To-l.From >= shortest {
			b.add(Entry{At: l.From, For: l.To - l.From, Kind: Busy, Text: fmt.Sprintf("the host's CPUs were %.0f%% busy, for %.3fs", 100*l.Busy, (l.To - l.From).Seconds())})
		}
	}
	for chunk := range slices.Chunk(b.samples, len(b.samples)/mostStretches+1) {
		b.CPU = append(b.CPU, peak(chunk))
	}
}

func mean(samples []Load) Load {
	all := Load{From: samples[0].From, To: samples[len(samples)-1].To}
	for _, l := range samples {
		all.Busy += l.Busy / float64(len(samples))
	}
	return all
}

func peak(samples []Load) Load {
	highest := slices.MaxFunc(samples, func(a, b Load) int { return cmp.Compare(a.Busy, b.Busy) })
	return Load{samples[0].From, samples[len(samples)-1].To, highest.Busy}
}
