package view

import (
	"bytes"

	"github.com/zclconf/go-cty/cty"

	"vlab/internal/redact"
	"vlab/plan"
	"vlab/providers"
)

// Narrator tells the course of an apply or a destroy. [UI] is the one for people.
type Narrator interface {
	Plan(p Plan)
	Progress(steps int) Progress
	Outcome(r providers.Report, outputs map[string]cty.Value)
	secrets() *redact.Redactor
}

func (u *UI) secrets() *redact.Redactor { return u.redactor }

// Progress follows the steps of a plan, until Finish.
type Progress interface {
	plan.Observer
	// Interrupted says what happens after a Ctrl-C.
	Interrupted()
	Finish(command string, result plan.Result)
}

// Transcript is a [Narrator] that keeps a plain copy of what it passes on to another.
type Transcript struct {
	Narrator
	text, json bytes.Buffer
	log        *stream
	logged     bytes.Buffer
}

// NewTranscript returns a transcript of all that n is told through it.
func NewTranscript(n Narrator) *Transcript {
	t := &Transcript{Narrator: n}
	t.log = newStream(&t.logged, true)
	t.log.redactor = n.secrets()
	return t
}

// Plan implements [Narrator].
func (t *Transcript) Plan(p Plan) {
	t.Narrator.Plan(p)
	p.Verbose = true // nobody can ask for the rest later
	New(&t.text, &t.text, true).Plan(p)
	New(&t.json, &t.json, true).PlanJSON(p)
}

// Progress implements [Narrator].
func (t *Transcript) Progress(steps int) Progress {
	return bothProgresses{t.Narrator.Progress(steps), newProgressLines(t.log, steps)}
}

// Files returns the plan and the progress so far, by file name.
func (t *Transcript) Files() map[string][]byte {
	t.log.mu.Lock()
	defer t.log.mu.Unlock()
	if t.text.Len() == 0 {
		return map[string][]byte{}
	}
	return map[string][]byte{"plan.txt": t.text.Bytes(), "plan.json": t.json.Bytes(), "apply.log": bytes.Clone(t.logged.Bytes())}
}

type bothProgresses [2]Progress

func (b bothProgresses) tell(f func(Progress)) {
	for _, p := range b {
		f(p)
	}
}

func (b bothProgresses) Started(s *plan.Step) { b.tell(func(p Progress) { p.Started(s) }) }

func (b bothProgresses) Doing(s *plan.Step, text string) {
	b.tell(func(p Progress) { p.Doing(s, text) })
}

func (b bothProgresses) Note(s *plan.Step, text string) { b.tell(func(p Progress) { p.Note(s, text) }) }

func (b bothProgresses) Waiting(s *plan.Step, text string) {
	b.tell(func(p Progress) { p.Waiting(s, text) })
}

func (b bothProgresses) Queued(s *plan.Step, text string) {
	b.tell(func(p Progress) { p.Queued(s, text) })
}

func (b bothProgresses) Ended(s *plan.Step, err error) { b.tell(func(p Progress) { p.Ended(s, err) }) }

func (b bothProgresses) Interrupted() { b.tell(Progress.Interrupted) }

func (b bothProgresses) Finish(command string, result plan.Result) {
	b.tell(func(p Progress) { p.Finish(command, result) })
}
