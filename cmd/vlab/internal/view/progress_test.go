package view

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"vlab/plan"
)

const awaitedReplica, awaitedTurn = "waiting for the replica on west to leave the endpoints", "waiting for its turn on cluster.lab"

func TestWaitsReachTheLogAndTheEvents(t *testing.T) {
	var stdout, stderr bytes.Buffer
	ui := New(&stdout, &stderr, true)
	ui.Waiting("waiting for the lock")
	transcript := NewTranscript(ui.Events())
	ui.Waiting("waiting for the lock")
	transcript.Plan(Plan{})
	progress, first, second := transcript.Progress(2), &plan.Step{ID: "run cell.a"}, &plan.Step{ID: "run cell.b"}
	progress.Started(first)
	progress.Queued(second, awaitedTurn)
	progress.Waiting(first, awaitedReplica)
	progress.Waiting(first, "")

	if got := stderr.String(); got != "vlab is waiting for the lock\n" {
		t.Errorf("standard error has %q", got)
	}
	if log := string(transcript.Files()["apply.log"]); !strings.Contains(log, "] run cell.b: "+awaitedTurn+"\n") || !strings.HasSuffix(log, "] run cell.a: "+awaitedReplica+"\n") {
		t.Errorf("the log is\n%s", log)
	}
	events := strings.Split(regexp.MustCompile(`"time":"[^"]*",`).ReplaceAllString(stdout.String(), ""), "\n")
	want := []string{`{"type":"queued","step":"run cell.b","text":"` + awaitedTurn + `"}`, `{"type":"waiting","step":"run cell.a","text":"` + awaitedReplica + `"}`, ""}
	if events[0] != `{"type":"waiting","text":"waiting for the lock"}` || !slices.Equal(events[3:], want) {
		t.Errorf("the events are %q", events)
	}
}

func TestTheLiveLinesHaveEachWaitWhileItLasts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &progressLines{s: newStream(&bytes.Buffer{}, true), live: true, began: time.Now(), total: 2}
		shows := func(width, height int, want ...string) {
			t.Helper()
			if got := p.footer("*", width, height); !slices.Equal(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		}
		first, second := &plan.Step{ID: "run cell.a", Title: "run cell.a", Estimate: time.Minute}, &plan.Step{ID: "run cell.b", Title: "run cell.b"}
		p.Started(first)
		p.Doing(first, "zone_loss")
		p.Waiting(first, awaitedReplica)
		p.Queued(second, awaitedTurn)
		const running = "* run cell.a  0s of about 1m  zone_loss"
		shows(80, 24, running, "    "+awaitedReplica, "  run cell.b: "+awaitedTurn, "  0 of 2 steps done, 1 queued, 0s")
		shows(41, 5, running, "    waiting for the replica on west to …", "  0 of 2 steps done, 1 queued, 0s")
		p.Waiting(first, "")
		p.Started(second)
		shows(80, 24, running, "* run cell.b  0s of about 1s  ", "  0 of 2 steps done, 0s")
	})
}
