package trend

import (
	"math"
	"strings"
	"time"

	"vlab/internal/judge"
	"vlab/internal/record"
)

// tolerance is the greatest difference in a metric that is not worth a mark.
type tolerance struct {
	most float64
	// fromZero is set if the step from none to some counts, however small.
	fromZero bool
}

// toleranceOf carries [judge.Tolerance] over to the metric's unit.
func toleranceOf(m judge.Metric, b Build) tolerance {
	const ofShare = 0.01
	switch name := m.Plain().Name; {
	case m.Unit == judge.Seconds:
		return tolerance{most: judge.Tolerance.Seconds()}
	case m.Unit == judge.Share:
		return tolerance{most: ofShare}
	case strings.Contains(name, "failures") || name == "retries":
		return tolerance{most: b.requestsIn(judge.Tolerance, m.Group), fromZero: true}
	default:
		return tolerance{}
	}
}

// requestsIn returns how many requests the clients of a group, or all clients, send in some time.
func (b Build) requestsIn(d time.Duration, group string) (requests float64) {
	for _, client := range b.Runs[0].Record.Clients {
		own, _ := record.Unqualify(client)
		if record.IsNewcomer(client) || group != "" && own != group {
			continue
		}
		if every, err := time.ParseDuration(b.Series.ClientsSetting(own, "every")); err == nil && every > 0 {
			requests += float64(d) / float64(every)
		}
	}
	return requests
}

func (t tolerance) exceeded(a, b float64) bool {
	const rounding = 1e-9
	return a != b && (math.Abs(a-b) > t.most+rounding || t.fromZero && min(a, b) == 0)
}

// differ reports whether two levels are further apart than the tolerance.
func (t tolerance) differ(a, b Sample) bool {
	return t.exceeded(a.Median(), b.Median()) || math.Abs(lackingShare(a)-lackingShare(b)) >= notableLack
}

// notableLack is a difference in the share of runs without a value that counts although the medians hide it.
const notableLack = 0.2

func lackingShare(s Sample) float64 { return float64(s.Lacking()) / float64(len(s)) }

func worse(before, after Sample) bool {
	if more := lackingShare(after) - lackingShare(before); math.Abs(more) >= notableLack || after.Median() == before.Median() {
		return more > 0
	}
	return after.Median() > before.Median()
}
