package plan

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

// The trial that spends its host comes first, both in the text and by name.
const spending = `
host "a" {}
host "b" {}
trial "first" {
  on     = host.a
  spends = true
}
trial "next" { on = [host.a, host.b] }
trial "other" { on = host.b }
`

const spender = "run trial.first on host.a"

func TestASpenderComesLastOnItsHost(t *testing.T) {
	w := newWorld(t)
	p := w.plan(spending)
	wantOrder(t, p, "run trial.next on host.a", spender)
	awaited := ids(ancestry(p.Steps[slices.Index(ids(p.Steps), spender)].Waits()))
	if slices.ContainsFunc(awaited, func(id string) bool { return strings.HasSuffix(id, " on host.b") }) {
		t.Errorf("it waits for another host: %q", awaited)
	}
	w.apply(p)
	if state := w.state().Lab; state.Get(addr("host.a")).Status != Tainted || state.Get(addr("host.b")).Status == Tainted {
		t.Errorf("exactly host.a must be tainted:\n%s", w.disk)
	}
	if next := actions(w.plan(spending)); !slices.Contains(next, "replace host.a") || slices.Contains(next, "replace host.b") {
		t.Errorf("the next plan has %q", next)
	}
}

func TestASpenderRunsAfterAFailure(t *testing.T) {
	w := newWorld(t)
	w.fail = func(effect string) error {
		if effect == "run trial.next on host.a" {
			return errors.New("it broke")
		}
		return nil
	}
	if result := w.try(w.plan(spending)); result.OK() || !slices.Contains(w.log, spender) {
		t.Errorf("%v; done %q", result.Err(), w.log)
	}
}

// If each waited for the other, neither would run. The second meets a tainted host, and does not start.
func TestTwoSpendersOfOneHost(t *testing.T) {
	w := newWorld(t)
	p := w.plan(spending + "trial \"late\" {\n  on = host.a\n  spends = true\n}\n")
	for _, s := range p.Steps {
		if slices.Contains(ancestry(s.Waits()), s) {
			t.Fatalf("%q waits for itself", s.ID)
		}
	}
	err := w.try(p).Err()
	if err == nil || !strings.Contains(err.Error(), "host.a is tainted") || slices.Contains(w.log, spender) == slices.Contains(w.log, "run trial.late on host.a") {
		t.Errorf("exactly one of the two must run: %v; done %q", err, w.log)
	}
}
