package plan

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"time"

	"vlab/internal/atomicfile"
)

const (
	timingsPerClass = 25
	// maxTimingsFile is in bytes, and several times what all classes fill.
	maxTimingsFile = 1 << 20
	// maxFactor bounds a ratio both ways. Beyond it a step has done something else, such as a download.
	maxFactor = 5.0
	// maxLengthRatio bounds the nominal durations that count as alike. A short series of runs is
	// mostly its set-up, and says little about a long one.
	maxLengthRatio = 3.0
)

// timings are the latest successful steps of each class on this host, oldest first.
type timings map[string][]timing

type timing struct {
	// Nominal is in seconds, and Ratio is the real duration divided by it.
	Nominal float64 `json:"nominal"`
	Ratio   float64 `json:"ratio"`
}

// readTimings takes a file that it cannot use for an empty one.
func readTimings(file string) timings {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > maxTimingsFile {
		return timings{}
	}
	var t timings
	if data, err := os.ReadFile(file); err != nil || json.Unmarshal(data, &t) != nil || t == nil {
		return timings{}
	}
	return t
}

func (t timings) add(s *Step, took time.Duration) {
	if s.class != "" {
		t[s.class] = append(t[s.class], timing{s.nominal().Seconds(), float64(took) / float64(s.nominal())})
	}
}

// appendTo adds t to what a file has now. Of two vlabs that do so at once, one may lose its timings.
// They only improve estimates, so no failure is an error.
func (t timings) appendTo(file string) {
	if len(t) == 0 {
		return
	}
	all := readTimings(file)
	for class, added := range t {
		both := slices.Concat(all[class], added)
		all[class] = both[max(len(both)-timingsPerClass, 0):]
	}
	_ = atomicfile.WriteJSON(file, all)
}

// factor is the median ratio of the steps of a class that were about as long. The nominal duration counts as one
// of them, so a single step moves the estimate only halfway, on a logarithmic scale.
func (t timings) factor(class string, nominal time.Duration) float64 {
	ratios := []float64{1}
	for _, past := range t[class] {
		if length := past.Nominal / nominal.Seconds(); 1/maxLengthRatio <= length && length <= maxLengthRatio {
			ratios = append(ratios, min(max(past.Ratio, 1/maxFactor), maxFactor))
		}
	}
	slices.Sort(ratios)
	return math.Sqrt(ratios[(len(ratios)-1)/2] * ratios[len(ratios)/2])
}
