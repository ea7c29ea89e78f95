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
	start := func(name string, test func(*testing.T)) {
		turn.take()
		running.Go(func() {
			defer turn.give()
			t.Run(name, test)
		})
	}
	// The longest goes first.
	start("cases", testCases)
	start("clients", testClients)
	start("sabotage", testSabotage)
	start("kill", testKills)
	start("catalogue", testShare)
	t.Run("scripts", func(t *testing.T) { runScripts(t, "testdata/side-by-side", turn) })
	running.Wait()
	check(t, dockerStillHas(before))
}
