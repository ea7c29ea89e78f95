package predict

import (
	"time"

	"vlab/internal/record"
)

// retry turns the bands of clients that try once into those of the network, and derives what their callers see. A blackout
// stays as it is, for a retry succeeds only when it ends.
func (m *Model) retry(s Situation) {
	if s.Client.Retries == 0 {
		return
	}
	// A request's last try starts from soonest to latest after its first.
	latest := s.Client.Longest() - s.Client.Timeout
	soonest := latest - time.Duration(s.Client.Retries)*s.Client.Timeout
	m.Longest, m.LongestHeal = m.Longest+latest, m.LongestHeal+latest

	for _, metric := range []string{"outage", "failures"} {
		if band, ok := m.Bands[metric]; ok {
			m.set("network_"+metric, band)
		} else {
			m.Unpredicted(m.Why(metric), "network_"+metric)
		}
	}
	if failures, ok := m.Bands["failures"]; ok {
		m.Count("retries", 0, int(failures.High)*s.Client.Retries)
	}
	// Only a time in which every try fails is sure to fail a request.
	blackout, total := m.Bands["blackout"]
	dark := spanOf(blackout)
	if outage, ok := m.Bands["outage"]; ok {
		down := spanOf(outage)
		if !total { // callers may wait where they would have failed
			m.Time("blackout", Between(0, down.High))
		}
		if down.High > soonest {
			m.Time("outage", Between(dark.Low-latest, min(down.High, down.High-soonest+s.Client.Every)))
		} else {
			m.Time("outage", Span{})
		}
	}
}

func spanOf(band record.Band) Span {
	duration := func(seconds float64) time.Duration {
		return time.Duration(seconds * float64(time.Second)).Round(time.Millisecond)
	}
	return Between(duration(band.Low), duration(band.High))
}
