package view

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	"vlab/internal/redact"
	"vlab/plan"
)

func TestProgressAndLogAreRedacted(t *testing.T) {
	const secret = "sword\t\"fish\""
	var (
		r              redact.Redactor
		stdout, stderr bytes.Buffer
	)
	ui := New(&stdout, &stderr, true)
	ui.SetRedactor(&r)
	r.Add(secret)
	r.Add("failed") // the type of an event

	transcript := NewTranscript(ui.Events())
	transcript.Plan(Plan{})
	progress, step, failure := transcript.Progress(1), &plan.Step{ID: "run cell.x"}, errors.New("log: "+secret)
	progress.Started(step)
	progress.Doing(step, "at "+secret)
	progress.Note(step, "void: "+secret)
	progress.Ended(step, failure)
	progress.Finish("apply", plan.Result{Failed: []plan.Failure{{Step: step, Err: failure}}})
	hclog.New(&hclog.LoggerOptions{Output: ui.Log()}).Info("docker", "args", []string{"exec", secret})

	for name, text := range map[string]string{"events": stdout.String(), "log": stderr.String(), "transcript": string(transcript.Files()["apply.log"])} {
		if strings.Contains(text, "fish") || !strings.Contains(text, redact.Mark) {
			t.Errorf("the %s:\n%s", name, text)
		}
	}
	var types []string
	for line := range bytes.Lines(stdout.Bytes()) {
		var event struct{ Type string }
		if err := json.Unmarshal(line, &event); err != nil {
			t.Fatal(err)
		}
		types = append(types, event.Type)
	}
	if got := strings.Join(types, " "); got != "plan started doing note failed summary" {
		t.Errorf("the events are %s", got)
	}
}
