package record

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"vlab/internal/redact"
)

// Only free text is redacted. The judge joins events by the names of nodes, pods and clients, and a
// secret that happens to equal one must not change a figure.

func (e Event) redacted(r *redact.Redactor) Event {
	if e.Event != "" {
		e.From, e.Event = r.Value(e.From), r.Text(e.Event)
	}
	e.Log, e.Unreadable = r.Text(e.Log), r.Text(e.Unreadable)
	// A status comes from the user's server.
	if e.Request != nil && (e.Request.Status != "" || e.Request.Retried != nil) {
		request := *e.Request
		request.Status, request.Retried = r.Value(request.Status), slices.Clone(request.Retried)
		for i, try := range request.Retried {
			request.Retried[i].Status = r.Value(try.Status)
		}
		e.Request = &request
	}
	return e
}

func (run Run) redacted(r *redact.Redactor) Run {
	run.Void, run.Unsettled = r.Text(run.Void), r.Text(run.Unsettled)
	run.Build.Label = r.Text(run.Build.Label)
	run.Findings = slices.Clone(run.Findings)
	for i := range run.Findings {
		run.Findings[i].Text = r.Text(run.Findings[i].Text)
	}
	run.Injections = slices.Clone(run.Injections)
	for i := range run.Injections {
		run.Injections[i].Fault = redactedFault(run.Injections[i].Fault, r)
	}
	return run
}

// redactedFault keeps the kind, which is the first word.
func redactedFault(title string, r *redact.Redactor) string {
	if kind, target, ok := strings.Cut(title, " "); ok {
		return kind + " " + r.Value(target)
	}
	return r.Value(title)
}

func (s Series) redacted(r *redact.Redactor) Series {
	s.Fault = redactedFault(s.Fault, r)
	s.Hunt, s.Scenario = s.Hunt.redacted(r), s.Scenario.redacted(r)
	s.Images, s.Inputs = slices.Clone(s.Images), maps.Clone(s.Inputs)
	for i := range s.Images {
		s.Images[i].Source = r.Value(s.Images[i].Source)
	}
	for addr, settings := range s.Inputs {
		s.Inputs[addr] = maps.Clone(settings)
		for path, text := range settings {
			// What has no quotes is a figure, a switch, an address or a digest.
			if strings.Contains(text, `"`) && r.Value(text) != text {
				s.Inputs[addr][path] = digest(text)
			}
		}
	}
	return s
}

// SameInput reports whether a stored input is the current one. Of an input that holds a secret, only
// a digest is stored.
func SameInput(stored, current string) bool { return stored == current || stored == digest(current) }

func digest(text string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(text))) }
