package explain

import (
	"testing"
	"time"

	"vlab/internal/election" //nolint:depguard // only to compare the limits
)

func TestAWaitIsOverdueWhereTheModelsBandEnds(t *testing.T) {
	if slack != election.Claim {
		t.Errorf("the slack is %s, and the model's %s", slack, election.Claim)
	}
	for _, retry := range []time.Duration{250 * time.Millisecond, 2 * time.Second} {
		if got, want := longestElection(retry), (election.Timers{Retry: retry}).TwoPolls(2).High; got != want {
			t.Errorf("with a retry period of %s an election may take %s, and in the model %s", retry, got, want)
		}
	}
}
