//go:build e2e

package e2e

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// record is a run's two files.
type record struct {
	HolderMAC string `json:"holder_mac"`
	Clients   []string
	events    []recordedEvent
}

type recordedEvent struct {
	At         int64
	From       string
	ARP        *struct{ MAC string }
	Request    *struct{ Outcome string }
	Connection *struct{ Ended string }
}

// record reads the last run of an apply.
func (l lab) record(t *testing.T, a applied) (r record) {
	t.Helper()
	summaries, err := filepath.Glob(filepath.Join(l.dir, ".vlab", "runs", "*"+a.cell.Series, "*.run.json"))
	if check(t, err); len(summaries) == 0 {
		t.Fatalf("the series %s has no run", a.cell.Series)
	}
	last := slices.Max(summaries)
	summary, err := readUnpacked(last)
	check(t, err)
	check(t, json.Unmarshal([]byte(summary), &r))
	events, err := readUnpacked(strings.TrimSuffix(last, "run.json") + "events.jsonl.gz")
	check(t, err)
	for line := range strings.Lines(events) {
		var e recordedEvent
		check(t, json.Unmarshal([]byte(line), &e))
		r.events = append(r.events, e)
	}
	return r
}
