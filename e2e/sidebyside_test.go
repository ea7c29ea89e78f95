//go:build e2e

package e2e

import (
	"cmp"
	"path/filepath"
	"slices"
	"sync"
	"testing"
)

type namedTest struct {
	name string
	run  func(*testing.T)
}

// TestSideBySide runs the tests that have one cluster at a time, two of them at once. Together they must leave
// Docker as they found it.
func TestSideBySide(t *testing.T) {
	before, err := dockerContents()
	check(t, err)
	tests := []namedTest{{"verdicts", testVerdicts}, {"clients", testClients}, {"catalogue", testShare}, {"kill", testKills}}
	scripts, err := filepath.Glob("testdata/side-by-side/*.txtar")
	check(t, err)
	for _, file := range scripts {
		tests = append(tests, scriptTest(file))
	}
	// The long ones go first, so that the two lanes end together. One that is not listed goes before them all.
	// The last ones keep the processors busy and time nothing, so they are best beside each other.
	order := []string{
		"verdicts", "clients", "holder", "catalogue", "workloads", "mesh", "quickstart", "faults", "announcers", "manifest", "drift", "images", "kill",
	}
	slices.SortFunc(tests, func(a, b namedTest) int { return cmp.Compare(slices.Index(order, a.name), slices.Index(order, b.name)) })

	var running sync.WaitGroup
	lanes := make(chan struct{}, 2)
	for _, test := range tests {
		lanes <- struct{}{}
		running.Go(func() {
			defer func() { <-lanes }()
			t.Run(test.name, test.run)
		})
	}
	running.Wait()
	check(t, dockerStillHas(before))
}
