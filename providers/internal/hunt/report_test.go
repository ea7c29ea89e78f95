package hunt_test

import (
	"strings"
	"testing"
	"time"

	"vlab/internal/record"
	"vlab/providers/internal/hunt"
)

func TestALostLastTrialIsAnError(t *testing.T) {
	for want, trial := range map[string]*record.Scenario{"trial-001 is missing": nil, "lacks its scenario or its run": {Took: time.Second}} {
		dir := record.Dir(t.TempDir())
		if trial != nil {
			if err := dir.Trial(1).SaveSeries(&record.Series{Address: huntAddr, Scenario: trial}, nil); err != nil {
				t.Fatal(err)
			}
		}
		_, err := hunt.Report([]record.Stored{{Series: &record.Series{Hunt: &record.Hunt{Finished: true, Trials: 1}}, Dir: dir}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
