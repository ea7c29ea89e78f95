// Package headroom puts off the first garbage collection until the heap has 64 MB, unless GOGC is set. Import it for that effect.
//
// The packages of Helm and Kubernetes allocate more than the usual 4 MB before main starts, and collecting that would take a
// sixth of a short command's time, as would the collections of a large plan.
// Go initializes this package before most of them only because it imports so little.
package headroom

import (
	"os"
	"runtime"
	"runtime/debug"
)

func init() { //nolint:gochecknoinits // main would come after the collections
	if os.Getenv("GOGC") == "" {
		untilCollected(1600)
	}
}

// untilCollected sets the collector's percentage, which also scales the smallest heap, until the next collection.
func untilCollected(percent int) {
	usual := debug.SetGCPercent(percent)
	runtime.AddCleanup(new(*byte), func(usual int) { debug.SetGCPercent(usual) }, usual)
}
