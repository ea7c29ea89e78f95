//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
)

type judgedHunt struct {
	Verdict   string
	Scenarios int
	Findings  []struct {
		Kind, HCL         string
		Reproduced, Tries int
	}
}

// testHunt takes the lab of the sabotage test.
func testHunt(t *testing.T, l lab) {
	const defect = "-var=sabotage=leak_address"
	l.apply(t, "hunt.lb").exits(t, holds)
	if h := l.hunt(t); h.Verdict != "holds" || h.Scenarios != 1 || len(h.Findings) > 0 {
		t.Errorf("in a sound announcer: %+v", h)
	}
	l.apply(t, "hunt.lb", defect).exits(t, fails)
	h := l.hunt(t)
	if len(h.Findings) != 1 {
		t.Fatalf("want one finding: %+v", h)
	}
	found := h.Findings[0]
	faults := regexp.MustCompile(`fault "\w+"`).FindAllString(found.HCL, -1)
	if slices.Sort(faults); !slices.Equal(faults, []string{`fault "address_removal"`, `fault "pod_delete"`}) {
		t.Errorf("it is not shrunk to the two faults:\n%s", found.HCL)
	}
	if found.Kind != "leftover_address" || found.Tries == 0 || found.Reproduced != found.Tries {
		t.Errorf("want a leftover address in every fresh run: %+v", found)
	}
	// A hunt that has ended plays nothing more.
	l.vlab(t, slices.Concat([]string{"plan", "-detailed-exitcode", "-target=hunt.lb", defect}, l.flags)...)
	if *whole {
		check(t, os.WriteFile(filepath.Join(l.dir, "pasted.hcl"), []byte(found.HCL), 0o600))
		l.apply(t, "cell.lb_1", defect).exits(t, fails).says(t, "^fails repairs")
		l.apply(t, "cell.lb_1").exits(t, holds).says(t, "^holds repairs")
	}
}

// hunt returns the lab's only one.
func (l lab) hunt(t *testing.T) judgedHunt {
	t.Helper()
	r, err := l.report("hunt.lb")
	check(t, err)
	return r.Hunts[0]
}
