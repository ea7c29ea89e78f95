//go:build e2e

package e2e

import (
	"sync"
	"testing"
)

// TestSideBySide runs the tests that have one cluster and mostly wait, two at a time. Together they must leave
// Docker as they found it.
func TestSideBySide(t *testing.T) {
	before, err := dockerContents()
	check(t, err)
	var running sync.WaitGroup
	turn := make(turns, 2)
	// The two longest go first.
	for name, test := range map[string]func(*testing.T){"sabotage": testSabotage, "cases": testCases} {
		turn.take()
		running.Go(func() {
			defer turn.give()
			t.Run(name, test)
		})
	}
	t.Run("scripts", func(t *testing.T) { runScripts(t, "testdata/side-by-side", turn) })
	running.Wait()
	check(t, dockerStillHas(before))
}
