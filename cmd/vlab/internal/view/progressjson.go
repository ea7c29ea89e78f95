package view

import (
	"bytes"
	"encoding/json"
	"sync"
	"time"

	"github.com/zclconf/go-cty/cty"

	"vlab/internal/redact"
	"vlab/plan"
	"vlab/providers"
	"vlab/schema"
)

// Events is the [Narrator] for programs: it prints one JSON object a line on standard output.
type Events struct {
	ui *UI

	mu    sync.Mutex
	began map[*plan.Step]time.Time
}

// Events returns a narrator that prints JSON.
func (u *UI) Events() *Events {
	u.events = &Events{ui: u, began: map[*plan.Step]time.Time{}}
	return u.events
}

func (e *Events) secrets() *redact.Redactor { return e.ui.redactor }

// progressEvent has a type, a time, and the fields that belong to its type.
type progressEvent struct {
	Type string    `json:"type"`
	Time time.Time `json:"time"`

	Step    string      `json:"step,omitempty"`
	Kind    plan.Kind   `json:"kind,omitempty"`
	Address schema.Addr `json:"address,omitzero"`
	Text    string      `json:"text,omitempty"`
	Seconds float64     `json:"seconds,omitempty"`
	Error   string      `json:"error,omitempty"`

	Plan     *Plan                 `json:"plan,omitempty"`
	Done     []string              `json:"done,omitzero"`
	Failed   []string              `json:"failed,omitzero"`
	Skipped  []string              `json:"skipped,omitzero"`
	Cell     *cellJSON             `json:"cell,omitempty"`
	Tune     *tuneJSON             `json:"tune,omitempty"`
	Hunt     *huntJSON             `json:"hunt,omitempty"`
	Outputs  map[string]outputJSON `json:"outputs,omitempty"`
	ExitCode *int                  `json:"exit_code,omitempty"`
}

func (e *Events) emit(event progressEvent) {
	event.Time = time.Now().UTC()
	event.Text, event.Error = e.ui.redactor.Text(event.Text), e.ui.redactor.Text(event.Error)
	var line bytes.Buffer
	out := json.NewEncoder(&line)
	out.SetEscapeHTML(false)
	if err := out.Encode(event); err != nil {
		e.ui.out.fail(err)
	}
	e.ui.out.print(line.String())
}

func stepEvent(name string, s *plan.Step, text string) progressEvent {
	return progressEvent{Type: name, Step: s.ID, Kind: s.Kind, Address: s.Addr, Text: text}
}

// Plan implements [Narrator].
func (e *Events) Plan(p Plan) { e.emit(progressEvent{Type: "plan", Plan: &p}) }

// Progress implements [Narrator].
func (e *Events) Progress(int) Progress { return e }

// Started implements [plan.Observer].
func (e *Events) Started(s *plan.Step) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.began[s] = time.Now()
	e.emit(stepEvent("started", s, s.Title))
}

// Doing implements [plan.Observer].
func (e *Events) Doing(s *plan.Step, text string) { e.emit(stepEvent("doing", s, text)) }

// Note implements [plan.Observer].
func (e *Events) Note(s *plan.Step, text string) { e.emit(stepEvent("note", s, text)) }

const waitingEvent = "waiting"

// Waiting implements [plan.Observer].
func (e *Events) Waiting(s *plan.Step, text string) {
	if text != "" {
		e.emit(stepEvent(waitingEvent, s, text))
	}
}

// Queued implements [plan.Observer].
func (e *Events) Queued(s *plan.Step, text string) { e.emit(stepEvent("queued", s, text)) }

// Ended implements [plan.Observer].
func (e *Events) Ended(s *plan.Step, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	event := stepEvent("done", s, "")
	if event.Seconds = time.Since(e.began[s]).Seconds(); err != nil {
		event.Type, event.Error = "failed", err.Error()
	}
	e.emit(event)
}

// Interrupted implements [Progress].
func (e *Events) Interrupted() { e.emit(progressEvent{Type: "interrupted"}) }

// Finish implements [Progress].
func (e *Events) Finish(_ string, result plan.Result) {
	id := func(s *plan.Step) string { return s.ID }
	e.emit(progressEvent{
		Type: "summary", Done: each(result.Done, id), Skipped: each(result.Skipped, id),
		Failed: each(result.Failed, func(f plan.Failure) string { return f.Step.ID }),
	})
}

// Outcome implements [Narrator].
func (e *Events) Outcome(r providers.Report, outputs map[string]cty.Value) {
	for _, c := range r.Cells {
		e.emit(progressEvent{Type: "cell", Address: c.Series.Address, Cell: new(cellToJSON(c))})
	}
	for _, t := range r.Tunes {
		e.emit(progressEvent{Type: "tune", Address: t.Series.Address, Tune: new(tuneToJSON(t))})
	}
	for _, h := range r.Hunts {
		e.emit(progressEvent{Type: "hunt", Address: h.Series.Address, Hunt: new(huntToJSON(h))})
	}
	if len(outputs) > 0 {
		e.emit(progressEvent{Type: "outputs", Outputs: outputsToJSON(e.ui.redactOutputs(outputs), false)})
	}
}

// End is the last event of every command that began to tell any.
func (e *Events) End(exitCode int, err error) {
	event := progressEvent{Type: "end", ExitCode: &exitCode}
	if err != nil {
		event.Error = err.Error()
	}
	e.emit(event)
}
